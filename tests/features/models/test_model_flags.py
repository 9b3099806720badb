"""Each flag belongs to the model that it follows. None of this loads a model."""

import shlex
import subprocess
import sys
from argparse import ArgumentParser
from pathlib import Path

import pytest

import listnet_fast as lf
from listnet_fast.cli import arguments
from listnet_fast.cli.models import add_models, models_of
from listnet_fast.errors import OptionError
from listnet_fast.features.options import FeatureOptions


@pytest.fixture
def parse(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("news.arpa", "talks.5.arpa"):
        Path(name).write_text("\\data\\\n")
    return lambda flags: models_of(
        arguments.parse(ArgumentParser(), add_models, shlex.split(flags))
    )


def test_the_flags_give_what_the_functions_give(parse):
    assert parse(
        "--neural t5 --backward --languages de en --prompt 'x {}' --precision bfloat16 --top 5 "
        "--feature-model news.arpa --case lower --name news --embedding e5 --revision v2 "
        "--neural judge --class-name good"
    ) == (
        lf.neural(
            "t5", backward=True, languages=["de", "en"], prompt="x {}", precision="bfloat16", top=5
        ),
        lf.feature_model(Path("news.arpa"), "news", case="lower"),
        lf.embedding("e5", revision="v2"),
        lf.neural("judge", class_name="good"),
    )


def test_flags_may_stand_before_the_only_model(parse):
    assert parse("--name lm --neural m --top 3") == (lf.neural("m", "lm", top=3),)


@pytest.mark.parametrize(
    ("flags", "labels"),
    [
        ("--neural a/m", "forward"),
        ("--neural m --neural m --backward --embedding m", "forward backward similarity"),
        ("--neural a/gpt2 --neural folder/t5/", "gpt2 t5"),
        ("--neural a --backward --neural b --backward", "a-backward b-backward"),
        ("--neural a/m --neural b/m --neural c --name m-2", "m m-3 m-2"),
        ("--neural a --neural b --name forward", "a forward"),
        ("--neural length --neural 'my model'", "neural-length my-model"),
        ("--feature-model news.arpa", "ngram"),
        ("--feature-model news.arpa --feature-model talks.5.arpa", "news talks"),
    ],
)
def test_unnamed_models_get_distinct_labels(parse, flags, labels):
    assert [spec.label for spec in parse(flags)] == labels.split()


def test_they_get_them_in_python_too():
    added = FeatureOptions(add=[lf.neural("a/gpt2"), "consensus", lf.neural("t5")]).add
    assert [spec.name for spec in added] == ["@gpt2", "@consensus", "@t5"]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--backward", "--backward needs --neural;"),
        ("--top 3", "--top needs --neural or --embedding or --feature-model"),
        ("--feature-model news.arpa --prompt x", "--prompt does not apply to --feature-model"),
        ("--neural a --embedding b --backward", "--backward does not apply to --embedding"),
        ("--name x --neural a --neural b", "--name must follow the one it is for"),
        ("--neural a --top 2 --top 3", "--top is given twice for a"),
        ("--neural a --neural a", "a is given twice with the same settings"),
        ("--neural a --top 1", "expected a whole number of at least 2"),
        ("--neural a --precision int8", "expected one of float32"),
        ("--neural ''", "needs the name of a model"),
    ],
)
def test_a_flag_that_would_be_ignored_is_refused(parse, flags, cause):
    with pytest.raises(OptionError, match=cause):
        parse(flags)


def test_such_a_flag_can_be_allowed(parse):
    with pytest.warns(lf.InputWarning, match="--backward does not apply to --embedding"):
        assert parse("--embedding m --backward --allow-unused") == (lf.embedding("m"),)


@pytest.mark.parametrize("flag", ["--device cpu", "--batch-tokens 512"])
@pytest.mark.parametrize(
    "command",
    [
        "features --add length",
        "rescore --select pairwise-chrf",
        "evaluate --select pairwise-chrf --ref dev.ref",
    ],
)
def test_the_options_of_neural_models_need_one(run, dev, command, flag):
    words = f"{command} --nbest dev.nbest {flag}".split()
    cause = f"{flag.split()[0]} needs a feature from --neural or --embedding"
    assert cause in run(*words, fails=True).err
    assert run(*words, "--allow-unused").err.count(cause) == 1


def test_what_is_found_cannot_be_given():
    with pytest.raises(OptionError, match="--sha256 does not apply"):
        lf.neural("m", sha256="0")


@pytest.mark.parametrize(
    ("module", "flags", "extra"),
    [
        ("torch", ("--neural", "m"), "neural"),
        ("transformers", ("--embedding", "m"), "neural"),
        ("kenlm", ("--feature-model", "dev.ref"), "ngram"),
    ],
)
def test_the_missing_extra_is_named(run, dev, monkeypatch, module, flags, extra):
    monkeypatch.setitem(sys.modules, module, None)
    done = run("features", "--nbest", "dev.nbest", *flags, fails=True)
    assert f"pip install '.[{extra}]'" in done.err


@pytest.mark.parametrize(("path", "cause"), [("lm", "no such file"), (".", "no regular file")])
def test_a_model_must_be_a_file(run, dev, path, cause):
    assert cause in run("features", "--nbest", "dev.nbest", "--feature-model", path, fails=True).err


def test_a_run_without_models_imports_nothing_for_them(dev, tmp_path):
    code = (
        "import sys; from listnet_fast import cli;"
        "cli.run('train --nbest dev.nbest --ref dev.ref --out m.json'.split());"
        "cli.run('rescore --nbest dev.nbest --model m.json'.split());"
        "assert not {'torch', 'kenlm', 'sqlite3', 'huggingface_hub'} & {*sys.modules}"
    )
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, capture_output=True, check=True
    )
    assert len(done.stdout.splitlines()) == len(dev.refs)
