"""A Python function as the metric, and how a user's function is called."""

from __future__ import annotations

import re
import threading
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .._kernels import formula
from .._support.arrays import Doubles, Floats
from .._support.options import Choice
from .._support.texts import TextLists
from .._support.tokenizers import Tokenizer
from ..errors import InputError, OptionError, counted, quoted
from ..formats.base import Source
from ..formats.batch import Batch
from .base import Metric
from .targets import Gain

SIGNATURE_START = "function:"


def name_of_function(function: Any) -> str:
    """Its own name as a label; "lambda" for one without."""
    if not callable(function):
        raise OptionError(f"{quoted(repr(function))} is no function")
    function = getattr(function, "func", function)  # that of a `functools.partial`
    return re.sub(r"\W", "", getattr(function, "__name__", type(function).__name__))


class UserFunction:
    """It takes a hypothesis or, if `batched`, those of one list. Further parameters are filled by
    name, and must be among the `offered` ones unless they have a default."""

    def __init__(
        self, function: Callable[..., Any], name: str, batched: bool, offered: Sequence[str]
    ) -> None:
        from inspect import signature

        self._function, self.name, self._batched = function, name, batched
        try:
            further = list(signature(function).parameters.values())[1:]
        except ValueError:  # some compiled functions do not show theirs
            further = []
        self.wants = [each.name for each in further if each.name in offered]
        for each in further:
            is_starred = each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
            if each.name not in offered and each.default is each.empty and not is_starred:
                raise OptionError(
                    f"the function {name} has the parameter {each.name}; "
                    f"after the hypothesis it can be given: {', '.join(offered)}"
                )

    def values(self, texts: list[str], **offered: Any) -> Doubles:
        """One for each text; minus infinity where the function returns None."""
        given = {name: offered[name] for name in self.wants}
        if not self._batched:
            results = [self._function(text, **given) for text in texts]
        else:
            returned = self._function(list(texts), **given)
            results = list(returned) if np.iterable(returned) else [returned]
            if len(results) != len(texts):
                raise InputError(
                    f"the function {self.name} returned {counted(len(results), 'value')} "
                    f"for {counted(len(texts), 'text')}"
                )
        return np.array(list(map(self._number, results, texts)))

    def _number(self, result: Any, text: str) -> float:
        try:
            number = -np.inf if result is None else float(result)
        except (TypeError, ValueError, RuntimeError):
            number = np.nan
        if np.isnan(number) or isinstance(result, str | bytes):
            raise InputError(
                f"the function {self.name} returned {quoted(repr(result))} for {quoted(text)}, "
                "expected a number"
            )
        return number


class FunctionMetric(Metric):
    """The corpus value is the mean of the function's. The statistics are its value and 1."""

    name = "function"
    width = 2
    from_targets = True  # it is on the user's own scale
    sentence_formula = corpus_formula = formula.MEAN

    def __init__(self, function: UserFunction, sign: int, tokenizer: Tokenizer | None = None):
        super().__init__(tokenizer or Tokenizer("none"))
        self._function, self._as_written = function, tokenizer is None
        # Other metrics have these from their class.
        self.label, self.sign = function.name, sign  # type: ignore[misc]
        self._lock = threading.Lock()  # nothing says that the user's code is safe in threads

    def __reduce__(self) -> tuple[Any, ...]:
        tokenizer = None if self._as_written else self.tokenizer
        return FunctionMetric, (self._function, self.sign, tokenizer)

    def for_lists(self, sources: Sequence[Source], tokenizer: Tokenizer) -> FunctionMetric:
        """Checked against what the lists offer. Texts stay as written unless an option is set."""
        wants = self._function.wants
        for source in sources:
            if source.targets is not None:
                raise InputError(f"targets take the place of the metric {self.label}")
            if "source" in wants and source.source_sentences is None:
                raise InputError(f"the metric {self.label} needs the source sentences: give src")
            if source.references is None and {"reference", "references"} & set(wants):
                raise InputError(f"the metric {self.label} needs references")
        as_written = tokenizer == Tokenizer("none")
        return FunctionMetric(self._function, self.sign, None if as_written else tokenizer)

    def of_batch(self, batch: Batch) -> Floats:
        """The statistics of its distinct texts."""
        return self._statistics(batch.texts, batch.references, batch.sources)

    def statistics(self, hyps: TextLists, refs: TextLists) -> Floats:
        return self._statistics(hyps, refs, None)

    def _statistics(
        self, hyps: TextLists, refs: TextLists | None, sources: TextLists | None
    ) -> Floats:
        values = []
        with self._lock:
            for number in range(len(hyps)):
                references = [] if refs is None else self._texts(refs, number)
                source = None if sources is None else sources.texts[sources.bounds[number]].strip()
                values.append(self._of_list(self._texts(hyps, number), references, source))
        return Gain.of(np.concatenate(values))

    def _of_list(self, texts: list[str], references: list[str], source: str | None) -> Doubles:
        if "reference" in self._function.wants and len(references) > 1:
            raise InputError(
                f"the metric {self.label} takes one reference, and there are {len(references)}; "
                "call its parameter references to get them all"
            )
        reference = references[0] if references else None
        values = self._function.values(
            texts, references=references, reference=reference, source=source
        )
        if not np.isfinite(values).all():
            text = texts[np.isfinite(values).argmin()]
            raise InputError(f"the metric {self.label} gave no finite number for {quoted(text)}")
        return values

    def _texts(self, lists: TextLists, number: int) -> list[str]:
        texts = lists.part(number, number + 1).texts
        return list(texts) if self._as_written else [x.rstrip(" ") for x in self.tokenizer(texts)]

    @property
    def signature(self) -> str:
        return f"{SIGNATURE_START}{self.label}{super().signature.removeprefix(self.name)}"


def function_metric(
    score: Callable[..., Any],
    name: str | None = None,
    *,
    higher_is_better: bool = True,
    batched: bool = False,
) -> FunctionMetric:
    """A function of your own for `metric`, which also takes a bare function.

    The corpus value is the mean over the lists. A model file only names the function, so give it
    to `evaluate_model` again; choosing does not need it.

    Args:
        score: Takes a hypothesis and returns a number. Its further parameters are filled by name:
            `references` with a list of texts, `reference` with the only one, and `source`.
        name: What reports call it; by default the function's own name.
        higher_is_better: False for a cost, such as an error rate.
        batched: Whether `score` takes a list's distinct texts, and returns a number for each.

    Example:
        read("dev.nbest", "dev.ref", metric=lambda text, references: text in references)
    """
    own_name = name_of_function(score)
    function = UserFunction(score, name or own_name, batched, ["references", "reference", "source"])
    return FunctionMetric(function, 1 if higher_is_better else -1)


class MetricChoice(Choice):
    """The name of a metric, and in Python also a function."""

    def convert(self, value: Any) -> Any:
        if isinstance(value, FunctionMetric):
            return value
        return function_metric(value) if callable(value) else super().convert(value)


def check_not_function(signature: str) -> None:
    """Refuses to measure a model by its own metric if that is a function, which it only names."""
    if signature.startswith(SIGNATURE_START):
        name = signature.removeprefix(SIGNATURE_START).partition("|")[0]
        raise InputError(
            f"the model's metric is the Python function {name}, which a model file only names; "
            "pass it in again as metric=, or choose another --metric"
        )
