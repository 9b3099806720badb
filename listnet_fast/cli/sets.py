"""The options for further sets of lists: extra tuning sets, and a held-out one."""

from __future__ import annotations

import os
from argparse import Action, ArgumentParser, Namespace
from collections.abc import Sequence
from itertools import product
from typing import Any

from ..errors import FieldsError, InputError, printable
from ..formats.input import Input
from ..formats.streams import name_of
from . import options

# Each is an option of the main set, and stands again after "--extra-" and "--test-".
_OPTIONS: dict[str, dict[str, Any]] = {
    "nbest": {"nargs": "+"},
    "systems": {"nargs": "+", "type": options.system, "metavar": "[NAME=]FILE"},
    "ref": {"nargs": "+"},
    "targets": {},
    "src": {},
    "feature": {"type": options.named_file, "metavar": "NAME=FILE"},
    "field": {"type": options.field, "metavar": "ROLE=COLUMN", "help": "default: as the main set"},
    "per-source": {"metavar": "N", "help": "default: as for the main set"},
    "format": {"metavar": "NAME", "help": "default: as for the main set"},
    "first-id": {"metavar": "N", "help": "default: as for the main set"},
}


class _InSet(Action):
    """Adds to the latest set. An option that this set already has begins the next one."""

    def __call__(self, _: ArgumentParser, args: Namespace, value: Any, __: Any = None) -> None:
        sets = getattr(args, self.dest) or [{}]
        if self.const in ("feature", "field"):
            sets[-1].setdefault(self.const, []).append(value)
        elif self.const not in sets[-1]:
            sets[-1][self.const] = value
        elif self.dest == "test" and self.nargs:
            sets[-1][self.const] += value
        else:
            sets.append({self.const: value})
        setattr(args, self.dest, sets)


def add_sets(parser: ArgumentParser, folds_help: str) -> None:
    titles = {
        "extra": "further tuning sets, each with its own ids (repeat the options for each set)",
        "test": "held-out lists, to test whether rescoring helps",
    }
    for prefix, title in titles.items():
        group = parser.add_argument_group(title)
        for name, settings in _OPTIONS.items():
            settings = {"metavar": "FILE", "help": f"as --{name}", **settings}
            group.add_argument(
                f"--{prefix}-{name}", action=_InSet, dest=prefix, const=name, **settings
            )
    group.add_argument("--cv", metavar="K", help=folds_help)


def sets_of(args: Namespace) -> tuple[list[Input], Input | None]:
    """The tuning sets, and the held-out set if there is one."""
    sets, tests = [options.input_of(args), *_inputs(args, "extra")], _inputs(args, "test")
    if len(tests) > 1:
        raise InputError("there can be only one held-out set, but a --test option is repeated")
    options.refuse_shared_stdin(*sets, *tests)
    for files in tests:
        for path in set(files.paths) - {"-"}:
            os.stat(path)  # a missing file is noticed now, not after a long training
        trained_on = [path for tuning in sets for path in tuning.nbest_paths]
        for path, other in product(files.nbest_paths, trained_on):
            if "-" not in (path, other) and os.path.samefile(path, other):
                option = "--test-systems" if files.systems else "--test-nbest"
                raise InputError(f"{option} {path} is also trained on, so it is not held out")
    return sets, tests[0] if tests else None


def with_whole_command(error: FieldsError, argv: Sequence[str], args: Namespace) -> InputError:
    """The error, ending in the user's command with the fields that it and its model lack."""
    import shlex

    flag, given = "--field", args.field
    for prefix in () if error.table in map(name_of, args.nbest) else ("extra", "test"):
        for files in getattr(args, prefix, None) or ():
            if error.table in map(name_of, files.get("nbest", ())):
                flag, given = f"--{prefix}-field", files.get("field", [])
    fields = list(error.fields)
    if getattr(args, "model", None):
        from ..model.model import Model

        names = Model.load(args.model).weights
        fields += [f"feature={error.features[x]}" for x in names if x in error.features]
    added = [x for x in dict.fromkeys(fields) if x not in map("=".join, given)]
    command = shlex.join(["listnet-fast", *argv, *(word for x in added for word in (flag, x))])
    return InputError(f"{error.cause} {printable(command)}")


def _inputs(args: Namespace, prefix: str) -> list[Input]:
    inputs = []
    for given in getattr(args, prefix) or ():
        lists = "systems" if args.systems else "nbest"
        if "nbest" not in given and "systems" not in given:
            raise InputError(
                f"--{prefix}-{next(iter(given))} has no --{prefix}-{lists}; give each set as "
                f"--{prefix}-{lists} FILE... --{prefix}-ref FILE..."
            )
        absent: dict[str, Any] = {"ref": [], "targets": None, "src": None, "feature": []}
        first = given["nbest"][0] if "nbest" in given else given["systems"][0][1]
        for name in absent:
            if name not in given and getattr(args, name):
                raise InputError(f"{first} needs --{prefix}-{name}, as --{name} is given")
        absent |= {"nbest": None, "systems": None}
        given = {name.replace("-", "_"): value for name, value in given.items()}
        inputs.append(options.input_of(Namespace(**vars(args) | absent | given)))
    return inputs
