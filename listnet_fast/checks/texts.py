"""Check 2: texts are only text.

Something at the start or end of nearly every line of one side, and not of the other, is no text.
Known kinds of it are told by their shape, and any other by never being matched.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Sequence
from unicodedata import is_normalized, normalize

from .._support.tokenizers import Tokenizer
from ..errors import InputError, note, quoted
from ..formats.shapes import NEARLY_ALL, common_shapes

_ENOUGH_LINES = 8
_RARELY, _OFTEN = 0.05, 0.4  # how often a word at the edge, and the next one, are on the other side
_UNLIKELY = 1e-6
_WORD = re.compile(r"\w+")
_PUNCTUATION = re.compile(r"[.,?!;:。，？！、]")


def check_hypotheses(name: str, texts: Sequence[str], known: Collection[str] = ()) -> None:
    """For lists without references. The `known` shapes are text in such lists."""
    for shape, example in common_shapes(texts).items():
        if shape not in known:
            raise InputError(
                f"{name}: nearly every hypothesis has {shape}, such as {quoted(example)}, which "
                "would be taken as its text. Remove it; --trust-texts accepts it"
            )


def check_texts(hypotheses: tuple[str, list[str]], references: tuple[str, list[str]]) -> None:
    """Each side is the name of its file and some of its lines, which run parallel."""
    if _are_word_numbers(hypotheses[1]) and not _are_word_numbers(references[1]):
        raise InputError(
            f"{hypotheses[0]}: the hypotheses are numbers and the references are words. Turn them "
            "into words, as Kaldi's int2sym.pl -f 2- words.txt does; --trust-texts accepts them"
        )
    sides = [("reference", *references), ("hypothesis", *hypotheses)]
    for (kind, name, texts), (_, _, others) in (sides, sides[::-1]):
        found = common_shapes(texts)
        for shape in found.keys() & common_shapes(others, 0.5).keys() if found else ():
            del found[shape]
        for shape, example in (found or _unmatched_edges(texts, others)).items():
            raise InputError(
                f"{name}: nearly every {kind} has {shape}, such as {quoted(example)}, and the "
                "other side does not. It would be scored as text, so remove it; --trust-texts "
                "accepts it"
            )


def _are_word_numbers(texts: Sequence[str]) -> bool:
    """Whether the texts are rows of places in a vocabulary."""
    sentences = [words for words in map(str.split, texts) if len(words) > 1]
    enough = len(sentences) >= _ENOUGH_LINES
    return enough and _nearly_all(all(map(str.isdecimal, words)) for words in sentences)


def _unmatched_edges(texts: Sequence[str], others: Sequence[str]) -> dict[str, str]:
    """A first or last word that the other side does not have, though it has the next one."""
    distinct = dict(zip(texts, others, strict=True))
    pairs = [(text.lower().split(), other.lower()) for text, other in distinct.items()]
    pairs = [(words, other) for words, other in pairs if len(words) > 2 and other]
    if len(pairs) < max(_ENOUGH_LINES, len(texts) / 2):
        return {}

    def share_matched(place: int) -> float:
        """Punctuation counts as matched, since it has a check of its own."""
        found = (
            all(part in other for part in _WORD.findall(words[place])) for words, other in pairs
        )
        return sum(found) / len(pairs)

    for edge, inner, where in ((0, 1, "start"), (-1, -2, "end")):
        usual = max(share_matched(inner), share_matched(2 * inner - edge))
        chance = (1 - usual) ** len(pairs)  # that a word of the text is never matched
        if share_matched(edge) <= _RARELY and usual >= _OFTEN and chance < _UNLIKELY:
            return {f"something extra at its {where}": pairs[0][0][edge]}
    return {}


def check_spelling(hypotheses: Sequence[str], references: Sequence[str], split: Tokenizer) -> None:
    """Names case and punctuation that only one side has, unless the metric ignores them."""
    sides = [
        (kind, texts, list(filter(_is_cased, texts)))
        for kind, texts in (("references", references), ("hypotheses", hypotheses))
    ]
    for (kind, texts, cased), (other_kind, others, other_cased) in (sides, sides[::-1]):
        if not split.ignores_case and 2 * len(cased) > len(texts) and other_cased:
            if _nearly_all(map(str.isupper, cased)) and not any(map(str.isupper, other_cased)):
                raise InputError(
                    f"the {kind} are in capitals and the {other_kind} are not, so no word would "
                    "match. Give --lowercase, or --text-norm basic to ignore punctuation as well; "
                    "--trust-texts accepts them"
                )
            if _one_sided([not x.islower() for x in cased], [not x.islower() for x in other_cased]):
                note(f"only the {kind} have capital letters; --lowercase ignores them")
        if _are_decomposed(texts, others):
            raise InputError(
                f"the {kind} have accents as separate characters (Unicode NFD) and the "
                f"{other_kind} do not, so those words would not match. Convert them to NFC; "
                "--trust-texts accepts them"
            )
        marks = ([bool(_PUNCTUATION.search(x)) for x in side] for side in (texts, others))
        if split.text_norm == "none" and _one_sided(*marks):
            note(f"only the {kind} have punctuation; --text-norm basic ignores it")


def _are_decomposed(texts: Sequence[str], others: Sequence[str]) -> bool:
    """Whether all texts with accents are in NFD, and none of the others is."""
    accented, other_accented = (
        [x for x in side if not x.isascii() and normalize("NFD", x) != normalize("NFC", x)]
        for side in (texts, others)
    )
    return (
        len(accented) >= _ENOUGH_LINES // 2
        and bool(other_accented)
        and all(is_normalized("NFD", x) for x in accented)
        and not any(is_normalized("NFD", x) for x in other_accented)
    )


def _is_cased(text: str) -> bool:
    """Whether it is mostly in a script that has capitals, unlike Japanese with an acronym."""
    start = text[:60]
    cased = sum(map(str.islower, start)) + sum(map(str.isupper, start))
    return 2 * cased > sum(map(str.isalpha, start))


def _nearly_all(truths: Iterable[bool]) -> bool:
    found = list(truths)
    return sum(found) >= NEARLY_ALL * len(found)


def _one_sided(here: Sequence[bool], there: Sequence[bool]) -> bool:
    return len(here) >= _ENOUGH_LINES and 2 * sum(here) > len(here) and not any(there)
