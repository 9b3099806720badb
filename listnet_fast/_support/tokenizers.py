"""Splitting texts into words, and which tokeniser suits a script."""

from __future__ import annotations

import unicodedata
from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import NamedTuple

import numpy as np

from .._kernels import words as kernels
from .._kernels.characters import CharacterMap
from ..errors import InputError, ListnetError
from .arrays import Flags
from .texts import TextLists, Texts

TEXT_NORMS = ("none", "basic", "whisper-english")

_HAN = ((0x3400, 0x9FFF), (0xF900, 0xFAFF))
# Kana, Thai and Lao, Burmese, Khmer.
_OTHER_UNSPACED = ((0x3040, 0x30FF), (0x0E00, 0x0EFF), (0x1000, 0x109F), (0x1780, 0x17FF))


class Tokenizer(NamedTuple):
    """Turns texts into words: texts in which every word is followed by exactly one space."""

    name: str = "13a"
    lowercase: bool = False
    text_norm: str = "none"  # one of TEXT_NORMS

    @property
    def ignores_case(self) -> bool:
        return self.lowercase or self.text_norm != "none"

    def __call__(self, texts: Texts) -> Texts:
        if self.text_norm == "whisper-english":
            texts = Texts.of(map(_whisper_normaliser(), texts))
        elif self.ignores_case:
            texts = Texts(*_lowering(self.text_norm).apply(texts))
        if self.name in kernels.TOKENIZERS:
            return Texts(*kernels.tokenize(texts, self.name))
        split = sacrebleu_tokenizer(self.name)
        return Texts(*kernels.tokenize(Texts.of(split(text.rstrip()) for text in texts), "none"))

    def groups(self, groups: TextLists) -> TextLists:
        return TextLists(self(groups.texts), groups.bounds)


@cache
def _lowering(text_norm: str) -> CharacterMap:
    """To lower case, and for "basic" also without punctuation."""
    if text_norm not in TEXT_NORMS:
        raise InputError(f'there is no text normalisation "{text_norm}"')

    def without_punctuation(text: str) -> str:
        return "".join(x for x in text.lower() if not unicodedata.category(x).startswith("P"))

    # The capital sigma has another small form at the end of a word.
    return CharacterMap(without_punctuation if text_norm == "basic" else str.lower, "Σ")


@cache
def _whisper_normaliser() -> Callable[[str], str]:
    """It also turns the text into lower case."""
    try:
        english = import_module("whisper_normalizer.english")
    except ImportError:
        raise ListnetError(
            "--text-norm whisper-english needs an extra: pip install '.[speech]' in the checkout"
        ) from None
    normalise: Callable[[str], str] = english.EnglishTextNormalizer()
    return normalise


@cache
def sacrebleu_tokenizer(name: str) -> Callable[[str], str]:
    """One of sacreBLEU's own, for the names that have no compiled twin."""
    from sacrebleu import BLEU

    if name not in BLEU.TOKENIZERS:
        known = ", ".join(dict.fromkeys([*kernels.TOKENIZERS, *BLEU.TOKENIZERS]))
        raise InputError(f'there is no tokeniser "{name}"; choose from {known}')
    try:
        tokenizer: Callable[[str], str] = BLEU(tokenize=name).tokenizer
    except (ImportError, RuntimeError, OSError) as error:
        cause = " ".join(str(error).split())
        raise InputError(f'sacreBLEU cannot load the tokeniser "{name}": {cause}') from error
    return tokenizer


def suitable_tokenizer(texts: Texts) -> str:
    """13a, unless the texts are in a script without spaces and have not been segmented."""
    sample = texts.take(np.arange(0, len(texts), len(texts) // 256 + 1), b"\n").joined().tobytes()
    if sample.isascii():
        return "13a"
    codes = np.frombuffer(sample.decode().encode("utf-32-le"), np.uint32)

    def within(blocks: tuple[tuple[int, int], ...]) -> Flags:
        found: Flags = np.any([(codes >= low) & (codes <= high) for low, high in blocks], axis=0)
        return found

    other = within(_OTHER_UNSPACED)
    script = within(_HAN) | other
    spaces_inside = np.count_nonzero(script[:-2] & (codes[1:-1] == ord(" ")) & script[2:])
    if script.sum() <= 0.2 * len(codes) or spaces_inside > 0.15 * script.sum():
        return "13a"
    return "char" if other.sum() > 0.1 * script.sum() else "zh"
