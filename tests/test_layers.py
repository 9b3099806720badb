"""Data flows one way: no module imports from a later layer."""

import ast
from importlib.util import resolve_name
from pathlib import Path

import listnet_fast

LAYERS = [
    "errors _support _kernels",
    "formats",
    "lists",
    "executors",
    "metrics features",
    "loading",
    "objectives solvers",
    "tuners",
    "model",
    "pipelines",
    "reports",
]  # everything else, such as the commands and the Python API, comes last
RANK = {name: rank for rank, layer in enumerate(LAYERS) for name in layer.split()}
ROOT = Path(listnet_fast.__file__).parent


def imports(node, package):
    """The absolute names that a module imports when it runs."""
    if isinstance(node, ast.ImportFrom):
        base = resolve_name("." * node.level + (node.module or ""), package)
        yield from (f"{base}.{alias.name}" for alias in node.names)
    elif not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
        for child in ast.iter_child_nodes(node):
            yield from imports(child, package)


def test_no_module_imports_from_a_later_layer():
    edges = set()
    for path in ROOT.rglob("*.py"):
        parts = path.relative_to(ROOT).with_suffix("").parts
        for name in imports(ast.parse(path.read_text("utf-8")), ".".join([ROOT.name, *parts[:-1]])):
            if (
                name.startswith("listnet_fast.")
                and not name.endswith("__version__")
                and parts[-1] != "__main__"
            ):
                edges.add((parts[0], name.split(".")[1]))
    assert ("tuners", "lists") in edges
    assert not {(a, b) for a, b in edges if RANK.get(b, len(LAYERS)) > RANK.get(a, len(LAYERS))}
