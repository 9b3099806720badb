"""HTML and SVG as a tree, so that every string is written as text and never as markup."""

from __future__ import annotations

import re
from xml.etree.ElementTree import Element

from ..errors import printable

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def tag(name: str, /, *children: Element | str, **attributes: object) -> Element:
    """An element. In an attribute's name "_" stands for "-", and `class_` for "class"."""
    given = {key.rstrip("_").replace("_", "-"): str(value) for key, value in attributes.items()}
    element = Element(name, given)
    for child in children:
        if isinstance(child, Element):
            element.append(child)
            continue
        text = _CONTROL.sub(lambda found: printable(found[0]), child)
        if len(element):
            element[-1].tail = (element[-1].tail or "") + text
        else:
            element.text = (element.text or "") + text
    return element
