"""A verdict and its explanation as one HTML page, which loads nothing and runs no script."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Sequence
from importlib.resources import files
from xml.etree.ElementTree import Element, tostring

from ..errors import counted
from ..formats.streams import Path
from . import charts
from .explanation import Change, Explanation, Importance
from .markup import tag
from .scores import digits, signed
from .significance import RESAMPLES, Difference
from .verdict import Verdict
from .word_differences import Stretches, differences

_OPEN_CHANGES = 10  # of the best and of the worst; the others are folded away
_POLICY = "default-src 'none'; style-src 'unsafe-inline'"

Cell = Element | str


def report_for(path: Path, verdict: Verdict, subject: str) -> bytes:
    """The page or, for a path that ends in .json, its figures. `subject` says what was measured."""
    if os.fspath(path).lower().endswith(".json"):
        return f"{json.dumps(verdict.as_dict(), indent=2, ensure_ascii=False)}\n".encode()
    assert verdict.explanation is not None
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=_POLICY),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", f"Does rescoring help? {subject}"),
        tag("style", files(__package__).joinpath("page.css").read_text("utf-8")),
    )
    body = tag(
        "body",
        tag("h1", "Does rescoring help?"),
        _note(f"{subject}: {verdict.on}."),
        _verdict(verdict),
        _importance(verdict, verdict.explanation.importance),
        _sizes(verdict, verdict.explanation),
        _changes(verdict, verdict.explanation),
    )
    page = tostring(tag("html", head, body, lang="en"), "unicode", method="html")
    return f"<!DOCTYPE html>\n{page}\n".encode(errors="backslashreplace")


def _note(*text: Cell) -> Element:
    return tag("p", *text, class_="note")


def _table(titles: Iterable[Cell], rows: Iterable[Sequence[Cell]]) -> Element:
    head = tag("tr", *(tag("th", title, scope="col") for title in titles))
    body = [
        tag("tr", tag("th", first, scope="row"), *(tag("td", cell) for cell in others))
        for first, *others in rows
    ]
    return tag("div", tag("table", tag("thead", head), tag("tbody", *body)), class_="table")


def _number(verdict: Verdict, value: float) -> str:
    return format(value + 0.0, digits(verdict.metric)).replace("-", "−")


def _signed(verdict: Verdict, gain: float) -> str:
    return signed(verdict.metric, gain).replace("-", "−")


def _gain(verdict: Verdict, found: Difference) -> Element:
    """In bold and colour if it is significant."""
    name = "span" if found.outcome == "none" else "b"
    return tag(name, _signed(verdict, found.gain), class_=found.outcome)


def _interval(verdict: Verdict, found: Difference) -> str:
    return f"{_signed(verdict, found.low)} to {_signed(verdict, found.high)}"


def _verdict(verdict: Verdict) -> Element:
    verdicts = verdict.by_metric
    columns = [_scores(each) for each in verdicts]
    titles = [
        x.metric.label + (" (lower is better)" if x.metric.sign < 0 else "") for x in verdicts
    ]
    names = dict.fromkeys(name for column in columns for name in column)
    rows = [[name, *(column.get(name, "") for column in columns)] for name in names]
    if all(each.baseline.is_first for each in verdicts):
        rows = [row for row in rows if row[0] != "Gain over the first hypothesis"]
    outcome = verdict.difference.outcome if verdict.held_out else "none"
    found_as = ""
    if verdict.baseline.is_strongest:
        found_as = "The baseline is the strongest rule that needs no tuning. "
    return tag(
        "section",
        tag("p", verdict.conclusion(), class_=f"outcome {outcome}"),
        _table(["", *titles], rows),
        _note(
            f"{found_as}A positive gain is an improvement; a bold one is significant by a paired "
            f"bootstrap with {RESAMPLES:,} resamples. The oracle takes each list's best "
            f"hypothesis. Measured as {', '.join(each.metric.signature for each in verdicts)}."
        ),
    )


def _scores(verdict: Verdict) -> dict[str, Cell]:
    found = verdict.difference
    return {
        "First hypothesis": _number(verdict, verdict.first.value),
        "Baseline": tag(
            "span",
            _number(verdict, verdict.baseline_score.value),
            tag("br"),
            tag("small", verdict.baseline.name),
        ),
        "Rescored": _number(verdict, verdict.rescored.value),
        "Oracle": _number(verdict, verdict.oracle.value),
        "Gain over the baseline": _gain(verdict, found),
        "Its 95% interval": _interval(verdict, found),
        "One-sided p": f"{found.p:.4f}",
        "Lists that change in score": f"{found.changed:,}",
        "Gain over the first hypothesis": _gain(verdict, verdict.versus_first),
        **{name.capitalize(): f"{a:,} to {b:,}" for name, (a, b) in verdict.details().items()},
    }


def _importance(verdict: Verdict, features: Sequence[Importance]) -> Element:
    title, label = tag("h2", "Which features matter"), verdict.metric.label
    if not features:
        return tag("section", title, _note("The model gives no feature a weight."))
    rows: list[list[Cell]] = []
    for each, bar in zip(features, charts.bars([x.loss for x in features]), strict=True):
        weights = " ".join(f"{weight:.3g}".replace("-", "−") for weight in each.weights)
        rows.append(
            [
                tag("bdi", each.feature),
                _gain(verdict, each.loss),
                bar,
                _interval(verdict, each.loss),
                _number(verdict, each.without),
                f"{each.loss.changed:,}",
                tag("span", weights or counted(each.count, "weight"), class_="note"),
            ]
        )
    titles = ["Feature", "Loss", "", "95% interval", f"{label} without", "Lists changed", "Weight"]
    return tag(
        "section",
        title,
        _note(
            f"The loss in {label} on these lists when the model cannot see one feature. The other "
            "weights stay as they are, so training without it may win some of that back. "
            "A negative loss means that the feature does harm here."
        ),
        _table(titles, rows),
    )


def _sizes(verdict: Verdict, explanation: Explanation) -> Element:
    rows = [
        [
            f"{each.size:,}",
            *(_number(verdict, value) for value in (each.baseline, each.rescored, each.oracle)),
            _signed(verdict, each.gain),
        ]
        for each in explanation.sizes
    ]
    keys = [tag("b", name, class_=name.lower()) for name in ("Baseline", "Rescored", "Oracle")]
    return tag(
        "section",
        tag("h2", "Would shorter lists do?"),
        _note(
            "The scores when only the first hypotheses of each list may be chosen. "
            "Features that compare hypotheses, such as consensus, still see the whole list."
        ),
        tag(
            "div",
            charts.size_curves(explanation.sizes, verdict.metric.label),
            _table(["Size", *keys, "Gain"], rows),
            class_="beside",
        ),
    )


def _changes(verdict: Verdict, explanation: Explanation) -> Element:
    title, changes = tag("h2", "The sentences that changed"), explanation.changes
    if not changes:
        return tag("section", title, _note("Every choice is the baseline's."))
    better, worse, equal = explanation.better, explanation.worse, explanation.equal
    section = tag(
        "section",
        title,
        _note(
            f"Against {verdict.baseline.name}, by sentence-level {verdict.metric.label}: "
            f"{better:,} better, {worse:,} worse, {equal:,} no different in score. Marked are the "
            "words that ",
            tag("del", "only the baseline has"),
            " and that ",
            tag("ins", "only the model's choice has"),
            ".",
        ),
    )
    groups = [
        ("Best first", better, [each for each in changes if each.gain > 0], _OPEN_CHANGES),
        ("Worst first", worse, [each for each in changes[::-1] if each.gain < 0], _OPEN_CHANGES),
        ("The same score", equal, [each for each in changes if each.gain == 0], 0),
    ]
    for heading, count, group, unfolded in groups:
        if group:
            articles = [_change(verdict, each) for each in group]
            section.extend([tag("h3", heading), *articles[:unfolded]])
            if folded := articles[unfolded:]:
                more = f"Show {len(folded):,}" + (" more" if unfolded else "")
                if count > len(group):
                    more += f" (the page leaves out another {count - len(group):,})"
                section.append(tag("details", tag("summary", more), *folded))
    return section


def _change(verdict: Verdict, change: Change) -> Element:
    old, new = differences(change.baseline, change.rescored)
    texts: list[tuple[str, list[Cell]]] = [("Source", [change.source])] if change.source else []
    texts += [("Reference", [reference]) for reference in change.references]
    texts += [("Baseline", _marked(old, "del")), ("Rescored", _marked(new, "ins"))]
    lines = tag("dl")
    for role, text in texts:
        # An empty lang says that the language is unknown, so that the browser does not assume ours.
        lines.extend([tag("dt", role), tag("dd", *text, dir="auto", lang="")])
    before, after = (_number(verdict, x) for x in (change.baseline_value, change.rescored_value))
    outcome = "gain" if change.gain > 0 else "loss" if change.gain < 0 else "none"
    facts = _note(
        tag("b", _signed(verdict, change.gain), class_=outcome),
        f" ({before} to {after}) · id ",
        tag("bdi", change.id),
        f" · hypothesis {change.rank:,} chosen",
    )
    return tag("article", facts, lines)


def _marked(stretches: Stretches, name: str) -> list[Cell]:
    if not any(text for text, _ in stretches):
        return [tag("i", "(no text)", class_="note")]
    return [tag(name, text) if differs else text for text, differs in stretches]
