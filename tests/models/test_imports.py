import ast
from graphlib import TopologicalSorter
from pathlib import Path

import docgauge.models

FOLDER = Path(docgauge.models.__file__).parent
MODULES = {
    ".".join(file.relative_to(FOLDER.parents[1]).with_suffix("").parts).removesuffix(".__init__"): file
    for file in FOLDER.rglob("*.py")
}


def imported(file):
    """At any depth, so that neither a function nor `if TYPE_CHECKING` hides one."""
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            for alias in node.names:
                inner = f"{node.module}.{alias.name}"
                yield inner if inner in MODULES else node.module


def test_the_package_has_no_import_circle():
    graph = {name: MODULES.keys() & imported(file) for name, file in MODULES.items()}
    order = list(TopologicalSorter(graph).static_order())  # A circle raises an error that names it.
    assert order.index("docgauge.models.base") < order.index("docgauge.models.saving")
