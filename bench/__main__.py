"""Prints the table of speeds. Exits with 1 if a ratio against the NumPy reference falls short."""

from __future__ import annotations

import argparse
import sys
import tempfile
from importlib import import_module
from pathlib import Path

from .harness import Row, Setup

# Each is a module here with `rows(setup)`.
SUITES = [
    "core",
    "bleu",
    "formats",
    "tables",
    "speech",
    "arrays",
    "server",
    "shapes",
    "metrics",
    "scale",
    "rivals",
    "evaluation",
    "neural",
    "corpus_models",
    "corpus_memory",
]


def line(row: Row) -> str:
    target = "" if row.target is None else f"{row.target:.3g}×" + (" MISSED" if row.short else "")
    ours, theirs = (
        f"{x:,.0f} {row.unit}" if x >= 100 else f"{x:.3g} {row.unit}"
        for x in (row.ours, row.theirs)
    )
    ratio = f"{row.ratio:,.0f}×" if row.ratio >= 100 else f"{row.ratio:.3g}×"
    ratio += "" if row.error is None else f" ± {row.error:.0%}"
    return f"| {row.work} | {ours} | {row.against} | {theirs} | {ratio} | {target} |"


def main() -> int:
    parser = argparse.ArgumentParser("python -m bench", description=__doc__)
    parser.add_argument("suites", nargs="*", default=SUITES, help=f"default: {' '.join(SUITES)}")
    parser.add_argument("--data", type=Path, help="the folder of real lists (default: made lists)")
    parser.add_argument("--moses", type=Path, help="the folder of Moses' programs")
    parser.add_argument("--repeats", type=int, default=5, help="runs of work that is timed alone")
    parser.add_argument(
        "--patience", type=float, default=300, help="seconds to wait for a ratio to be stable"
    )
    args = parser.parse_args()
    failed = False
    print("| Work | Ours | Against | Theirs | Ratio | Target |\n|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        real, moses = (path and path.resolve() for path in (args.data, args.moses))
        setup = Setup(Path(folder), real, moses, args.repeats, args.patience)
        for suite in args.suites:
            for row in import_module(f"bench.{suite}").rows(setup):
                print(line(row), flush=True)
                failed |= row.short and row.binding
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
