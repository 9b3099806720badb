"""A language pair with a planted dictionary and a planted rule, and ways to score its sentences.

The source word s7 is t7, and so on. A name is copied. "bank" is "shore" directly after "river",
and otherwise "vault"; "river" has no translation, so only the source's order tells which.
"""

import numpy as np
from planted import write_lines

from listnet_fast._support.texts import TextLists, Texts
from listnet_fast.features.corpus.feature import CorpusFeature
from listnet_fast.features.models.options import Runtime
from listnet_fast.formats.batch import Batch
from listnet_fast.lists.preprocessing import FeatureSpec

WORDS = 260  # more than SOUL has in its first softmax
SHARES = 1 / np.arange(20, 20 + WORDS) / (1 / np.arange(20, 20 + WORDS)).sum()


def sentence(random):
    words = [f"s{number}" for number in random.choice(WORDS, random.integers(4, 9), p=SHARES)]
    if random.random() < 0.5:
        place = random.integers(len(words))
        words[place:place] = ["river", "bank"] if random.random() < 0.5 else ["bank", "river"]
    if random.random() < 0.2:
        words.append(f"Name{random.integers(10**9)}")
    return " ".join(words)


def translate(source):
    text = source.replace("river bank", "Shore").replace("bank river", "Vault")
    return text.replace("s", "t").lower().replace("name", "Name")


def made_pairs(count, seed=0):
    random = np.random.default_rng(seed)
    sources = [sentence(random) for _ in range(count)]
    return sources, list(map(translate, sources))


def write_corpus(folder, count, seed=0):
    sources, targets = made_pairs(count, seed)
    return write_lines(folder / "corpus.src", sources), write_lines(folder / "corpus.tgt", targets)


def with_wrong_word(target, random):
    """One word of the dictionary is replaced by another, which is as frequent on average."""
    words = target.split()
    place = random.choice([k for k, word in enumerate(words) if word[0] == "t"])
    right = words[place]
    while words[place] == right:
        words[place] = f"t{random.choice(WORDS, p=SHARES)}"
    return " ".join(words)


def load(path):
    return CorpusFeature(FeatureSpec("corpus", "made", {"path": path}), Runtime())


def scores(feature, sources, lists):
    """A row for each text of each list, computed in one batch."""
    texts = [text for group in lists for text in group]
    bounds = np.cumsum([0, *map(len, lists)])
    batch = Batch.from_arrays(bounds, np.arange(len(texts))[:, None] * 1.0, texts=Texts.of(texts))
    batch.sources = TextLists.singletons(Texts.of(sources))
    return feature.compute(batch, None)


def preferred(feature, sources, better, worse):
    """For each column, the share of the sources whose better text has the higher value."""
    values = scores(feature, sources, list(zip(better, worse, strict=True)))
    return (values[::2] > values[1::2]).mean(axis=0)
