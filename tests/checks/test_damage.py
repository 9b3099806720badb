"""Good input is damaged in generated ways. Each run ends in the clean result or in a refusal."""

import random
import re

import planted
import pytest
from planted import write_lines

import listnet_fast as lf

DEV, TEST = planted.make(seed=1, lists=150), planted.make(seed=2, lists=150)
EDGES = ["</s>", "<s>", "deu_Latn", "[S1]", "spk2-{:04}", "-{}.25", "(utt-{})", "<seg>", "SPEAKER:"]


def with_texts(lines, change):
    rows = (line.split(" ||| ") for line in lines)
    return [" ||| ".join([key, change(text, int(key)), *rest]) for key, text, *rest in rows]


def shift(rng, lines, refs):
    place, count = rng.choice([0, rng.randrange(110)]), rng.randint(1, 9)
    if rng.random() < 0.5:
        return lines, [*refs[:place], *["a title"] * count, *refs[place:]]
    return lines, [*refs[:place], *refs[place + count :], *["an end"] * count]


def swap(rng, lines, refs):
    start = rng.randrange(70)
    swapped = [*refs[:start], *refs[start + 40 : start + 80], *refs[start : start + 40]]
    return lines, rng.choice([[*swapped, *refs[start + 80 :]], TEST.refs, refs[::-1]])


def join(rng, lines, refs):
    """A second shard whose ids start again."""
    count = rng.randint(60, 150)
    return lines + [line for line in TEST.lines() if int(line.split()[0]) < count], refs


def edge(rng, lines, refs):
    token, form = rng.choice(EDGES), rng.choice(["{0} {1}", "{1} {0}", "{0}\t{1}", "{1}\t{0}"])

    def change(text, number):
        return form.format(token.format(number), text)

    if rng.random() < 0.5:
        return with_texts(lines, change), refs
    return lines, [change(text, number) for number, text in enumerate(refs)]


def rescale(rng, lines, refs):
    name, factor = rng.choice(["good", "bad"]), rng.choice([1e3, 1e-3, 40, -1, -1e3, 0])
    pattern = re.compile(rf"(?<={name}= )\S+")
    return [pattern.sub(lambda x: repr(factor * float(x[0])), line) for line in lines], refs


def rename(rng, lines, refs):
    name, new = rng.choice(["good", "bad"]), rng.choice(["Good2", "lm_0"])
    return [line.replace(f"{name}=", f"{new}=") for line in lines], refs


def outcome(work):
    try:
        return work()
    except lf.InputError as error:
        assert re.search(r"--trust-\w+ accepts|is missing", str(error))
        return None


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clean")
    model = lf.fit(lf.read(DEV.write(folder / "dev").files))
    return model, lf.choose(model, TEST.write(folder / "test").files.nbest)


@pytest.mark.parametrize("damage", [shift, swap, join, edge])
def test_training(clean, tmp_path, damage):
    for seed in range(20):
        lines, refs = damage(random.Random(seed), DEV.lines(), DEV.refs)
        files = lf.Input(
            write_lines(tmp_path / "nbest", lines), write_lines(tmp_path / "ref", refs)
        )
        found = outcome(lambda files=files: lf.fit(lf.read(files)).weights)
        assert found in (None, clean[0].weights), seed


@pytest.mark.parametrize("style", ["= ", "="])
@pytest.mark.parametrize("damage", [rescale, rename])
def test_rescoring(tmp_path, damage, style):
    def written(name, lines):
        """In the second style an absent feature is 0, so none is required."""
        spelled = (
            re.sub(r"noise= (\S+) ", r"n= \1 m= ", line).replace("= ", style) for line in lines
        )
        return write_lines(tmp_path / name, spelled)

    model = lf.fit(lf.read(written("dev", DEV.lines()), write_lines(tmp_path / "ref", DEV.refs)))
    expected = lf.choose(model, written("test", TEST.lines()))
    for seed in range(20):
        path = written("test", damage(random.Random(seed), TEST.lines(), [])[0])
        assert outcome(lambda path=path: lf.choose(model, path)) in (None, expected), seed


def test_joined_shards_are_refused_without_references(clean, tmp_path):
    for seed in range(5):
        path = write_lines(tmp_path / "nbest", join(random.Random(seed), DEV.lines(), [])[0])
        with pytest.raises(lf.InputError, match="Ids start again"):
            lf.choose(clean[0], path)
    assert len(lf.choose(clean[0], path, trust_refs=True)) == 150


def test_a_single_list_passes(clean, tmp_path):
    for number, expected in enumerate(clean[1][:40]):
        lines = [f"0 {x.partition(' ')[2]}" for x in TEST.lines() if x.startswith(f"{number} ")]
        assert lf.choose(clean[0], write_lines(tmp_path / "nbest", lines)) == [expected]
