"""Data flows one way: no module imports from a later layer, and no modules import each other."""

import ast
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import listnet_fast

LAYERS = [
    "errors",
    "_kernels _support",
    "formats",
    "lists",
    "executors",
    "metrics",
    "features",
    "checks",
    "loading",
    "scorers",
    "objectives",
    "solvers",
    "tuners",
    "model",
    "reference",
    "pipelines",
    "reports",
    "api estimator cli",
    "moses",
    "__init__ __main__ train train-feature rescore score evaluate compare oracle weights moses-bin",
]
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


def import_graph():
    """For each module, by its path in the package, those that it imports."""
    paths = {path.relative_to(ROOT).with_suffix("").parts: path for path in ROOT.rglob("*.py")}

    def module_of(name):
        parts = tuple(name.split(".")[1:])
        for module in (parts, (*parts, "__init__"), parts[:-1], (*parts[:-1], "__init__")):
            if module in paths:
                return module
        return (*parts[:1], "__init__")  # a compiled one

    graph = {}
    for module, path in paths.items():
        names = imports(ast.parse(path.read_text("utf-8")), ".".join([ROOT.name, *module[:-1]]))
        ours = [name for name in names if name.startswith("listnet_fast.")]
        graph[module] = {module_of(name) for name in ours if not name.endswith("__version__")}
    return graph


def test_no_module_imports_from_a_later_layer():
    graph = import_graph()
    assert {module[0] for module in graph} == RANK.keys()
    edges = {(a[0], b[0]) for a in graph for b in graph[a] if a[-1] != "__main__"}
    assert ("tuners", "lists") in edges
    assert not {(a, b) for a, b in edges if RANK[b] > RANK[a]}


def test_no_modules_import_each_other():
    graph = import_graph()
    assert ("tuners", "base") in graph["tuners", "run"]
    assert len(list(TopologicalSorter(graph).static_order())) == len(graph)
