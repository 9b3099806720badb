"""The report's charts, as SVG within the page. They need no plotting library."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from xml.etree.ElementTree import Element

import numpy as np

from .explanation import AtSize
from .markup import tag
from .significance import Difference

_BAR_WIDTH = 240
_WIDTH, _HEIGHT = 560, 290
_LEFT, _RIGHT, _TOP, _BOTTOM = 60, 14, 12, 46  # the margins


def _scale(low: float, high: float, start: float, stop: float) -> Callable[[float], float]:
    """Maps the values from `low` to `high` onto the pixels from `start` to `stop`."""
    return lambda value: round(start + (value - low) / (high - low or 1) * (stop - start), 1)


def bars(differences: Sequence[Difference]) -> list[Element]:
    """For each, a bar from zero to its gain with the interval on it. All share one scale."""
    ends = [0.0, *(value for each in differences for value in each[:3])]
    x, found = _scale(min(ends), max(ends), 2, _BAR_WIDTH - 2), []
    for each in differences:
        left, right = sorted([x(0), x(each.gain)])
        shapes = [
            tag("rect", x=left, y=3, width=f"{right - left:.1f}", height=14, class_=each.outcome),
            tag("path", d=f"M{x(0)} 0v20", class_="zero"),
            tag("path", d=f"M{x(each.low)} 7v6m0 -3H{x(each.high)}m0 -3v6", class_="interval"),
        ]
        found.append(tag("svg", *shapes, width=_BAR_WIDTH, height=20, aria_hidden="true"))
    return found


def _ticks(low: float, high: float) -> list[float]:
    """About five round numbers that enclose the range."""
    span = high - low or abs(high) or 1
    unit = 10 ** math.floor(math.log10(span / 5))
    step = next(unit * k for k in (1, 2, 5, 10) if span / (unit * k) <= 6)
    steps = np.arange(math.floor(low / step), math.ceil(high / step) + 1)
    return [float(k * step) for k in steps]


def size_curves(sizes: Sequence[AtSize], label: str) -> Element:
    """The metric called `label` against the size of the lists, on a logarithmic axis."""
    curves = {
        name: [getattr(x, name) for x in sizes] for name in ("oracle", "baseline", "rescored")
    }
    ticks = _ticks(min(map(min, curves.values())), max(map(max, curves.values())))
    floor, middle = _HEIGHT - _BOTTOM, (_TOP + _HEIGHT - _BOTTOM) / 2
    x = _scale(0, math.log(sizes[-1].size), _LEFT + 10, _WIDTH - _RIGHT)
    y = _scale(ticks[0], ticks[-1], floor, _TOP)
    across = [x(math.log(each.size)) for each in sizes]
    shapes = []
    for tick in ticks:
        shapes.append(tag("path", d=f"M{_LEFT} {y(tick)}H{_WIDTH}", class_="grid"))
        shapes.append(tag("text", f"{tick:.6g}", x=_LEFT - 6, y=y(tick) + 4, class_="end"))
    for each, place in zip(sizes, across, strict=True):
        if each is sizes[-1] or across[-1] - place > 28:  # or it would touch the last number
            shapes.append(tag("text", f"{each.size:,}", x=place, y=floor + 18))
    shapes.append(tag("text", "hypotheses per list", x=(_LEFT + _WIDTH) / 2, y=_HEIGHT - 6))
    shapes.append(tag("text", label, transform=f"translate(12 {middle}) rotate(-90)"))
    for name, values in curves.items():
        points = list(zip(across, map(y, values), strict=True))
        line = tag("polyline", points=" ".join(f"{a},{b}" for a, b in points))
        dots = [tag("circle", cx=a, cy=b, r=3) for a, b in points]
        shapes.append(tag("g", line, *dots, class_=name))
    title = f"{label} against the number of hypotheses per list"
    return tag("svg", *shapes, viewBox=f"0 0 {_WIDTH} {_HEIGHT}", role="img", aria_label=title)
