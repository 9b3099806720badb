"""N-best lists as plain Python strings and numbers."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from .._kernels import numbers, parsing
from .._support.arrays import Doubles, offsets_of
from .._support.texts import TextLists, Texts
from ..errors import InputError, counted
from .base import Opening
from .memory import MemorySource
from .schema import UNLABELLED, ColumnGroup, feature_name
from .text.faults import explain

Numbers = Sequence[Sequence[float]]


class Candidates(NamedTuple):
    """N-best lists in memory. Every member has one item per source sentence.

    A member may be a list, an array, a tensor, or a column of pandas or Arrow, which is read by
    position whatever its index.

    Args:
        texts: The hypotheses of each sentence.
        scores: The generator's own score of each hypothesis, higher being better.
        features: Further scores by name, laid out like `scores`. A value may be a list of
            numbers, for a feature with several, or None if it is missing.
        references: The reference of each sentence, or a list of them.
        sources: The source of each sentence, for the features that use it.
        targets: A number per hypothesis to learn, in place of a metric.

    Example:
        Candidates([["a cat", "the cat"]], scores=[[-0.5, -0.9]], references=["the cat"])
    """

    texts: Sequence[Sequence[str]]
    scores: Numbers | None = None
    features: Mapping[str, Numbers] = {}
    references: Sequence[str | Sequence[str]] | None = None
    sources: Sequence[str] | None = None
    targets: Numbers | None = None


def items_of(column: Any, name: str) -> list[Any]:
    """A sequence's items by position, as Python's own objects."""
    if isinstance(column, list):
        return column
    if isinstance(column, str | bytes | Mapping) or not isinstance(column, Iterable):
        raise InputError(f"{name} must be a list, not {type(column).__name__}")
    for method in ("tolist", "to_pylist"):  # of NumPy, PyTorch and pandas; of Arrow
        if hasattr(column, method):
            items: list[Any] = getattr(column, method)()
            return items
    return list(column)


def number_table(columns: Sequence[tuple[str, Any]], rows: int) -> tuple[Doubles, tuple[int, ...]]:
    """Named columns side by side, and the width of each. None stands for a missing value."""
    lists = [items_of(values, name) for name, values in columns]
    try:
        return numbers.table_of(lists, rows)
    except ValueError as error:
        name, found = columns[error.args[0]][0], len(lists[error.args[0]])
        if found != rows:
            cause = f"has {counted(found, 'item')} for {counted(rows, 'text')}"
            raise InputError(f"{name} {cause}") from None
        raise InputError(f"{name} must hold a number or None for each text, and no NaN") from None


def encoded(strings: Iterable[str], name: str) -> Texts:
    """The strings as texts within the limits."""
    try:
        texts = Texts.of(strings)
        parsing.check_texts(texts)
    except (TypeError, UnicodeError) as error:
        raise InputError(f"{name} must hold text only: {error}") from None
    except parsing.Fault as fault:
        raise InputError(f"{name}, item {fault.place}: {explain(fault)}") from None
    return texts


def reference_lists(references: Iterable[Any]) -> list[tuple[str, ...]]:
    """Each sentence's references, whether it was given one or several. None is a missing one."""
    lists = []
    for given in references:
        items = [given] if isinstance(given, str) else items_of(given, "each item of references")
        lists.append(tuple(item for item in items if item is not None))
    return lists


def dense_groups(
    names: Iterable[str], widths: Iterable[int], has_scores: bool, required: Iterable[ColumnGroup]
) -> tuple[ColumnGroup, ...]:
    """The columns of lists with these features. As in a file, a lone score is a feature too."""
    pairs = zip(map(feature_name, names), widths, strict=False)
    groups = [ColumnGroup(name, width, True) for name, width in pairs]
    found, needed = {group.name for group in groups}, {g.name for g in required if g.required}
    if len(found) < len(groups):
        raise InputError('two features have the same name, once a space or "|" is written as "_"')
    if has_scores and UNLABELLED not in found and (not groups or UNLABELLED in needed):
        groups.append(ColumnGroup(UNLABELLED, 1, True))
    if missing := needed - {group.name for group in groups}:
        name = "scores" if min(missing) == UNLABELLED else f'the feature "{min(missing)}"'
        raise InputError(f"the candidates lack {name}, which the model requires")
    return tuple(groups)


def open_candidates(opening: Opening) -> MemorySource:
    candidates = opening.input.nbest
    assert isinstance(candidates, Candidates)
    lists = items_of(candidates.texts, "texts")
    lists = [items_of(texts, f"texts[{number}]") for number, texts in enumerate(lists)]
    sizes = list(map(len, lists))
    if not all(sizes) or not sizes:
        empty = f"texts[{sizes.index(0)}]" if sizes else "texts"
        raise InputError(f"{empty} must be a list of one or more items")

    def table(columns: Mapping[str, Any]) -> tuple[Doubles, tuple[int, ...]]:
        flat = [(name, _by_line(column, name, sizes)) for name, column in columns.items()]
        return number_table(flat, sum(sizes))

    def single(name: str) -> Doubles | None:
        if getattr(candidates, name) is None:
            return None
        values, widths = table({name: getattr(candidates, name)})
        if widths != (1,):
            raise InputError(f"{name} must hold one number for each text")
        return values[:, 0]

    features, totals, targets = dict(candidates.features), single("scores"), single("targets")
    if targets is not None and not np.isfinite(targets).all():
        raise InputError("targets must be finite numbers")
    dense, widths = table({f"features[{name!r}]": column for name, column in features.items()})
    groups = dense_groups(features, widths, totals is not None, opening.required)
    if totals is not None and len(groups) > len(features):
        dense = np.column_stack([dense, totals])
    return MemorySource.of(
        offsets_of(sizes),
        groups,
        dense,
        texts=encoded(chain.from_iterable(lists), "texts"),
        totals=totals,
        own_targets=targets,
        held_sentences=_sentences(candidates, len(lists)),
    )


def _by_list(column: Any, name: str, lists: int) -> list[Any]:
    items = items_of(column, name)
    if len(items) != lists:
        raise InputError(
            f"{name} has {counted(len(items), 'item')}, "
            f"expected one item for each of {counted(lists, 'list')}"
        )
    return items


def _by_line(column: Any, name: str, sizes: list[int]) -> list[Any]:
    """The items of all lists, end to end."""
    items: list[Any] = []
    for number, values in enumerate(_by_list(column, name, len(sizes))):
        values = items_of(values, f"{name}[{number}]")
        if len(values) != sizes[number]:
            raise InputError(
                f"list {number} has {counted(sizes[number], 'text')}, "
                f"so {name}[{number}] needs as many numbers"
            )
        items += values
    return items


def _sentences(candidates: Candidates, lists: int) -> dict[str, TextLists]:
    found = {}
    if candidates.references is not None:
        references = reference_lists(_by_list(candidates.references, "references", lists))
        texts = encoded(chain.from_iterable(references), "references")
        found["references"] = TextLists(texts, offsets_of(list(map(len, references))))
    if candidates.sources is not None:
        sources = _by_list(candidates.sources, "sources", lists)
        found["source"] = TextLists.singletons(encoded(sources, "sources"))
    return found
