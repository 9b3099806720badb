"""`compare` against its rows run one by one, and what the options of `evaluate` cost."""

from __future__ import annotations

from collections.abc import Iterator

from .harness import Row, Setup, ours, train

_ROWS = [
    ["--pure"],
    ["--preset", "paper"],
    *(["--method", name] for name in ("listnet", "xbleu", "mert", "kbmira", "pro", "mlp")),
]


def _comparing(setup: Setup) -> Iterator[Row]:
    small = setup.small
    compare = ours("compare", "--nbest", small.nbest, "--ref", small.ref, "--tokenize", "none")
    plain, with_plots, one_by_one = setup.race(
        setup.running(compare),
        setup.running([*compare, "--plots", "plots"]),
        setup.running(*(train(small, "--cv", 4, *options) for options in _ROWS)),
    )
    yield Row.of("`compare`, small list", plain, "eight runs of `train --cv 4`", one_by_one)
    yield Row.of("`compare --plots`, small list", with_plots, "no plots", plain)


def _evaluating(setup: Setup) -> Iterator[Row]:
    large = setup.large
    setup.process(train(large), once=True)
    evaluate = ours("evaluate", "--model", "model.json", "--nbest", large.nbest, "--ref", large.ref)
    variants = ("--report page.html", "--metric bleu,chrf", "--metric bleu --text-norm basic")
    plain, rescored, *runs = setup.race(
        setup.running(evaluate),
        setup.running(ours("rescore", "--model", "model.json", "--nbest", large.nbest)),
        *(setup.running([*evaluate, *options.split()]) for options in variants),
    )
    yield Row.of("`evaluate`, large list", plain, "`rescore`", rescored)
    for options, run in zip(variants, runs, strict=True):
        yield Row.of(f"the same with `{options}`", run, "without", plain)


def rows(setup: Setup) -> Iterator[Row]:
    yield from _comparing(setup)
    yield from _evaluating(setup)
