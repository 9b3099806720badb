"""The options that say how to take the input, where it is not to be found out or checked."""

from __future__ import annotations

from .._support.options import Choice, Options, Pattern, Switch, option


class InputOptions(Options):
    subwords: str = option(
        "auto",
        Choice(["auto", "keep", "undo"]),
        "the markers @@ and U+2581; auto undoes them in hypotheses that are evidently segmented",
    )
    answer: str | None = option(
        None, Pattern("REGEX"), "count votes for its last match in each text, or for its group"
    )
    trust_refs: bool = option(
        False, Switch(), "accept references or pooled lists that seem to be of other sentences"
    )
    trust_texts: bool = option(
        False, Switch(), "accept texts that seem to hold ids, scores, tags or markup"
    )
    trust_model: bool = option(
        False, Switch(), "accept lists whose features differ from those that the model knows"
    )
    allow_unused: bool = option(False, Switch(), "accept options that have no effect")
    allow_overlap: bool = option(
        False, Switch(), "count lists as held out though their sentences were tuned on"
    )
