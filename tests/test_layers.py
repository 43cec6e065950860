"""Imports point one way, whether at the top of a file, inside a function or for typing."""

import ast
import graphlib
import re

import pytest

from tests.fits import ROOT

PACKAGE = ROOT / "src/gibbsmix"
LAYERS = re.findall(r"^\| `(\w+)/` \|", (ROOT / "docs/architecture.md").read_text(), re.MULTILINE)
"""From the top down, as the manual lists them."""
FILES = {
    ".".join(path.relative_to(PACKAGE).with_suffix("").parts).removesuffix(".__init__"): path
    for path in PACKAGE.glob("*/**/*.py")
}


def imports(module):
    """The package's modules that this one names anywhere."""
    names = []
    for node in ast.walk(ast.parse(FILES[module].read_text("utf-8"))):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{module} has a relative import"
            for alias in node.names:
                whole = f"{node.module}.{alias.name}"
                names.append(whole if whole.removeprefix("gibbsmix.") in FILES else node.module)
    return {name.removeprefix("gibbsmix.") for name in names if name.startswith("gibbsmix.")}


def layer_of(module):
    return module.partition(".")[0]


def test_the_manual_lists_every_layer():
    assert set(LAYERS) == set(map(layer_of, FILES))
    assert {path.name for path in PACKAGE.glob("*.py")} == {"__init__.py", "__main__.py"}


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_point_only_down_the_layers(layer):
    above = LAYERS[: LAYERS.index(layer)]
    own = [module for module in FILES if layer_of(module) == layer]
    assert [(a, b) for a in own for b in imports(a) if layer_of(b) in above] == []


def test_no_module_imports_itself_through_others():
    order = graphlib.TopologicalSorter({module: imports(module) for module in FILES})
    assert set(order.static_order()) == set(FILES)
