"""A comparison as a table: for the terminal, for a spreadsheet, and for LaTeX."""

from __future__ import annotations

import csv
import io
from typing import TYPE_CHECKING, Any

from ..metrics.base import Metric
from .scores import Score, digits, signed
from .significance import Difference

if TYPE_CHECKING:
    from .results import Comparison, Row

_LATEX = str.maketrans(
    {character: "\\" + character for character in "#$%&_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
    }
)


def _untuned(comparison: Comparison) -> list[tuple[str, Score | None, list[Score]]]:
    """The rows of no tuner: a name, the score on dev, and that on test in each metric."""
    tests = comparison.test.by_metric
    rows: list[tuple[str, Score | None, list[Score]]] = [
        ("no rescoring", comparison.dev_first, [x.first for x in tests]),
        ("baseline", None, [x.baseline_score for x in tests]),
        ("oracle", comparison.dev_oracle, [x.oracle for x in tests]),
    ]
    if all(x.baseline.is_first for x in tests):
        del rows[1]
    return rows


def _baselines(comparison: Comparison) -> str:
    """What the gains are over."""
    tests = comparison.test.by_metric
    if len({x.baseline.name for x in tests}) > 1:
        return ", ".join(f"{x.baseline.name} in {x.metric.label}" for x in tests)
    return tests[0].baseline.description()


def _value(metric: Metric, score: Score | None) -> str:
    return "" if score is None else format(score.value, digits(metric))


def _starred(metric: Metric, difference: Difference | None) -> str:
    if difference is None:
        return ""
    return signed(metric, difference.gain) + (" " if difference.outcome == "none" else "*")


def as_text(comparison: Comparison) -> str:
    test, metric, stages = comparison.test, comparison.test.metric, comparison.stages()
    before = "vs before" if comparison.cumulative else "vs base"
    table = [["", "dev", "test", "length", "gain", "95% interval", "p"]]
    for other in test.also:
        table[0] += [other.metric.label, "gain"]
    table[0] += ["gap", "seconds", f"vs {comparison.rows[0].method}"]
    if len(stages) > 1:
        table[0].append(before)
    for name, dev, (score, *others) in _untuned(comparison):
        table.append([name, _value(metric, dev), _value(metric, score), _ratio(score), "", "", ""])
        for other, score in zip(test.also, others, strict=True):
            table[-1] += [_value(other.metric, score), ""]
    for title, rows in stages:
        table.append([title + ":" if len(stages) > 1 else ""])
        table += [_text_cells(metric, row) for row in rows]
    falling = [x.metric.label for x in test.by_metric if x.metric.sign < 0]
    fall = f"; in {' and '.join(falling)} it is a fall" if falling else ""
    notes = [
        f"gain: on test, over {_baselines(comparison)}{fall}",
        "*: the 95% interval excludes zero; p: one-sided; length: on test, against the references",
        "gap: the gain over no rescoring on dev, less that on test",
    ]
    if len(stages) > 1:
        notes.append(f"{before}: against the same method without this group")
    if not any(x.result and x.result.test.difference.outcome == "gain" for x in comparison.rows):
        in_metric = f" in {metric.label}" if test.also else ""
        notes.append(f"No method gives a significant gain{in_metric}.")
    sizes = f"dev: {comparison.dev_lists:,} lists; test: {test.on}"
    head = f"{metric.label} ({metric.signature}); {sizes}"
    return "\n".join([head, "", *_aligned(table), "", *notes])


def _ratio(score: Score) -> str:
    return "-" if score.length_ratio is None else f"{score.length_ratio:.3f}"


def _text_cells(metric: Metric, row: Row) -> list[str]:
    if row.result is None:
        return [f"{row.method:<12}  did not run: {row.problem}"]
    test, found = row.result.test, row.result.test.difference
    cells = [
        row.method,
        _value(metric, row.result.dev),
        _value(metric, test.rescored),
        _ratio(test.rescored),
        _starred(metric, found),
        f"{signed(metric, found.low)} to {signed(metric, found.high)}",
        f"{found.p:.4f}",
    ]
    for other in test.also:
        cells += [_value(other.metric, other.rescored), _starred(other.metric, other.difference)]
    return [
        *cells,
        signed(metric, row.result.gap),
        f"{row.result.seconds:.2f}",
        _starred(metric, row.versus_first),
        _starred(metric, row.versus_before),
    ]


def _aligned(table: list[list[str]]) -> list[str]:
    """The first column to the left and the others to the right. A lone cell runs on."""
    widths = [
        max(len(cells[i]) for cells in table if len(cells) > max(i, 1))
        for i in range(len(table[0]))
    ]
    return [
        "  ".join([first.ljust(widths[0]), *map(str.rjust, rest, widths[1:])]).rstrip()
        for first, *rest in table
    ]


def as_csv(comparison: Comparison) -> str:
    """One line for each row and metric."""
    records: list[dict[str, Any]] = []
    for i, test in enumerate(comparison.test.by_metric):
        shared = {"metric": test.metric.signature, "baseline": test.baseline.name}
        for name, dev, scores in _untuned(comparison):
            record = {"method": name, "test": scores[i].value, "length": scores[i].length_ratio}
            records.append(shared | record | {"dev": dev.value if dev and i == 0 else None})
        records += [shared | _record(row, i) for row in comparison.rows]
    columns = (
        "added,method,dev,test,length,gain,low,high,p,changed,outcome,gain_over_first,gap,seconds,"
        "versus_first_method,versus_before,metric,baseline,problem"
    )
    text = io.StringIO()
    writer = csv.DictWriter(text, columns.split(","), lineterminator="\n")
    writer.writeheader()
    writer.writerows({key: _inert(value) for key, value in x.items()} for x in records)
    return text.getvalue()


def _record(row: Row, metric: int) -> dict[str, Any]:
    """Of the metric with this number. Only the first was measured on dev."""
    record = {"added": ", ".join(row.added), "method": row.method, "problem": row.problem}
    if row.result is None:
        return record
    test = row.result.test.by_metric[metric]
    on_test = {
        "test": test.rescored.value,
        "length": test.rescored.length_ratio,
        **test.difference.as_dict(),
        "gain_over_first": test.versus_first.gain,
    }
    others = {
        "dev": row.result.dev.value,
        "gap": row.result.gap,
        "seconds": row.result.seconds,
        "versus_first_method": row.versus_first and row.versus_first.gain,
        "versus_before": row.versus_before and row.versus_before.gain,
    }
    return {**record, **on_test, **(others if metric == 0 else {})}


def _inert(value: Any) -> Any:
    """A spreadsheet would run a text that starts like a formula, unless an apostrophe leads."""
    if isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r")):
        return "'" + value
    return value


def as_latex(comparison: Comparison) -> str:
    test, metric, stages = comparison.test, comparison.test.metric, comparison.stages()
    label = metric.label.translate(_LATEX)
    titles = ["", f"Dev {label}", f"Test {label}", "Gain", r"95\% interval"]
    for other in test.also:
        titles += [other.metric.label.translate(_LATEX), "Gain"]
    width = len(titles)

    def line(cells: list[str]) -> str:
        return " & ".join(cells) + r" \\"

    def across(text: str, columns: int = width) -> str:
        return rf"\multicolumn{{{columns}}}{{l}}{{{text}}}"

    lines = [
        r"% Needs \usepackage{booktabs}.",
        f"% {metric.signature!r} on {test.on}",
        rf"\begin{{tabular}}{{l{'r' * (width - 1)}}}",
        r"\toprule",
        line(titles),
        r"\midrule",
    ]
    for name, dev, (score, *others) in _untuned(comparison):
        cells = [name, _math(_value(metric, dev)), _math(_value(metric, score)), "", ""]
        for other, score in zip(test.also, others, strict=True):
            cells += [_math(_value(other.metric, score)), ""]
        lines.append(line(cells))
    for title, rows in stages:
        lines.append(r"\midrule")
        if len(stages) > 1:
            lines.append(line([across(rf"\textit{{{title.translate(_LATEX)}}}")]))
        for row in rows:
            cells = _latex_cells(metric, row) if row.result else [across("did not run", width - 1)]
            lines.append(line([row.method, *cells]))
    notes = [
        f"Gain: on test, over {_baselines(comparison).translate(_LATEX)}.",
        r"$^{*}$: the 95\% interval of a paired bootstrap excludes zero.",
    ]
    lines += [r"\bottomrule", *(line([across(rf"\footnotesize {note}")]) for note in notes)]
    return "\n".join([*lines, r"\end{tabular}", ""])


def _math(number: str) -> str:
    return f"${number}$" if number else ""


def _latex_cells(metric: Metric, row: Row) -> list[str]:
    assert row.result is not None
    cells = [_math(_value(metric, row.result.dev))]
    for test in row.result.test.by_metric:
        found = test.difference
        star = r"\phantom{^{*}}" if found.outcome == "none" else "^{*}"
        cells += [
            _math(_value(test.metric, test.rescored)),
            _math(signed(test.metric, found.gain) + star),
        ]
        if test is row.result.test:
            cells.append(f"$[{signed(metric, found.low)}, {signed(metric, found.high)}]$")
    return cells
