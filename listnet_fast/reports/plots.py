"""Pictures of a comparison. They need the `plot` extra."""

from __future__ import annotations

import os
import textwrap
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from .._support.options import Choice, NameList
from ..errors import ListnetError
from ..formats.streams import Path, replacing
from .results import Comparison, Curves, Row
from .scores import digits

try:
    from matplotlib import style
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.lines import Line2D
    from matplotlib.patches import Patch
except ImportError:
    raise ListnetError('plots need matplotlib: run pip install ".[plot]" in the checkout') from None

_DEV, _TEST, _INK = "#b9cfe4", "#1f6fb2", "#333333"
_NORMALISATIONS = {"features": (_TEST, "o"), "scores": ("#d9730d", "s")}
_BASELINE: dict[str, Any] = {"color": "#d9730d", "linestyle": "--", "linewidth": 1.2}
_PANELS_ACROSS = 3
_WITHOUT_DATE: dict[str, dict[str, None]] = {
    "png": {},
    "pdf": {"CreationDate": None},
    "svg": {"Date": None},
}
_STYLE = {
    "text.parse_math": False,  # a feature's name may hold "$"
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": "#e6e6e6",
    "legend.frameon": False,
    "figure.constrained_layout.use": True,
    "figure.constrained_layout.wspace": 0.06,
    "savefig.dpi": 110,
    "pdf.fonttype": 42,  # publishers refuse the default, Type 3
    "svg.hashsalt": "listnet-fast",  # so that equal figures give equal files
}


def draw(comparison: Comparison, folder: Path, formats: str | Sequence[str] = "png,pdf") -> None:
    """Writes the picture "tuners" and, if the comparison has curves, "convergence" and "range".

    Args:
        comparison: From `compare`.
        folder: Where to. It is made if need be.
        formats: Any of png, pdf and svg. The last two are vector graphics.
    """
    formats = checked_formats(formats)
    os.makedirs(folder, exist_ok=True)
    with style.context(["default", _STYLE]):
        for name, figure in figures(comparison):
            for kind in formats:
                with replacing(os.path.join(folder, f"{name}.{kind}")) as file:
                    figure.savefig(file, format=kind, metadata=_WITHOUT_DATE[kind])
                figure.set_layout_engine("none")  # the first file's layout serves the others


def checked_formats(formats: str | Sequence[str]) -> list[str]:
    names = NameList().check("plot_format", formats)
    return [Choice(_WITHOUT_DATE).check("plot_format", name) for name in names]


def figures(comparison: Comparison) -> Iterator[tuple[str, Figure]]:
    yield "tuners", _bars(comparison)
    if comparison.curves:
        yield "convergence", _convergence(comparison, comparison.curves)
        yield "range", _ranges(comparison, comparison.curves)


def _bars(comparison: Comparison) -> Figure:
    stages, test, metric = comparison.stages(), comparison.test, comparison.test.metric
    across, down = min(len(stages), _PANELS_ACROSS), -(-len(stages) // _PANELS_ACROSS)
    height = 0.9 + down * (0.5 + 0.36 * len(stages[0][1]))
    figure = Figure((max(6.0, 0.8 + 2.7 * across), height))
    panels = figure.subplots(down, across, sharex=True, sharey=True, squeeze=False).ravel()
    for axes, (title, rows) in zip(panels, stages, strict=False):
        _stage_bars(axes, rows)
        if not test.baseline.is_first:
            axes.axvline(metric.sign * (test.baseline_score.value - test.first.value), **_BASELINE)
        axes.set_title(textwrap.fill(title, 30) if len(stages) > 1 else "")
    for axes in panels[len(stages) :]:
        axes.remove()
    first = f"{comparison.test.first.value:{digits(metric)}}"
    change = f"{metric.label} gain over" if metric.sign > 0 else f"Fall in {metric.label} against"
    figure.supxlabel(f"{change} no rescoring ({first} on test)", fontsize="medium")
    keys = [
        Patch(color=_DEV, label="dev (trained on)"),
        Patch(color=_TEST, label="test (held out)"),
        Line2D([], [], color=_INK, linewidth=1, label="95% interval"),
    ]
    if not test.baseline.is_first:
        keys.append(Line2D([], [], label=textwrap.fill(test.baseline.name, 24), **_BASELINE))
    figure.legend(handles=keys, loc="outside upper center", ncols=len(keys), columnspacing=1)
    return figure


def _stage_bars(axes: Axes, rows: list[Row]) -> None:
    for place, row in enumerate(rows):
        if row.result is None:
            beside_zero = {"xytext": (4, 0), "textcoords": "offset points", "va": "center"}
            axes.annotate("did not run", (0, place), color="grey", **beside_zero)  # type: ignore[arg-type]
            continue
        found = row.result.test.versus_first
        axes.barh(place - 0.19, row.result.dev_gain, 0.36, color=_DEV)
        axes.barh(place + 0.19, found.gain, 0.36, color=_TEST)
        axes.plot([found.low, found.high], [place + 0.19] * 2, "|-", color=_INK, lw=1, ms=4)
    axes.axvline(0, color=_INK, linewidth=0.8)
    axes.set_yticks(range(len(rows)), [row.method for row in rows])
    axes.set_ylim(len(rows) - 0.4, -0.6)
    axes.use_sticky_edges = False
    axes.tick_params(left=False, labelbottom=True)
    axes.spines["left"].set_visible(False)
    axes.grid(axis="x")


def _convergence(comparison: Comparison, curves: Curves) -> Figure:
    figure, label = Figure((6.0, 3.2)), comparison.test.metric.label
    axes = figure.subplots()
    for name, points in curves.convergence.items():
        colour = _NORMALISATIONS[name][0]
        axes.plot(*zip(*points, strict=True), color=colour, label=f"{name} normalised")
    _baseline(axes, points[0][1])
    axes.set_title("Convergence of the published method (r = 1)")
    axes.set_xlabel("lists seen by SGD")
    axes.set_ylabel(f"mean {'BLEU+1' if label == 'BLEU' else label} on dev")
    axes.xaxis.set_major_formatter("{x:,.0f}")
    figure.legend(loc="outside lower center", ncols=3)
    return figure


def _ranges(comparison: Comparison, curves: Curves) -> Figure:
    figure, label = Figure((7.0, 3.2)), comparison.test.metric.label
    sides = {"dev (trained on)": comparison.dev_first, "test (held out)": comparison.test.first}
    for side, (title, first) in enumerate(sides.items(), 1):
        axes = figure.add_subplot(1, 2, side, xscale="log")
        for name, points in curves.ranges.items():
            (colour, marker), table = _NORMALISATIONS[name], np.reshape(points, (-1, 3))
            reaches, values = table[:, 0], table[:, side]
            axes.plot(
                reaches, values, color=colour, marker=marker, ms=4, label=f"{name} normalised"
            )
        _baseline(axes, first.value)
        axes.set(title=title, xlabel="range r", ylabel=label)
        axes.xaxis.set_major_formatter("{x:g}")
        axes.minorticks_off()
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure


def _baseline(axes: Axes, value: float) -> None:
    axes.axhline(value, color="grey", linestyle="--", linewidth=1, label="no rescoring")
    axes.grid(axis="y")
