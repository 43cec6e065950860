import ast
from pathlib import Path

import pytest

from gibbsmix import tables

ORDER = ["read", "decide", "encode", "table"]


@pytest.mark.parametrize("stage", ORDER[:-1])
def test_a_stage_imports_no_later_one(stage):
    imported = {
        f"{getattr(node, 'module', '')}.{alias.name}".lstrip(".")
        for path in (Path(tables.__file__).parent / stage).rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.Import | ast.ImportFrom)
        for alias in node.names
    }
    parts = {name.split(".")[2] for name in imported if name.startswith("gibbsmix.tables.")}
    assert stage in parts
    assert not parts & set(ORDER[ORDER.index(stage) + 1 :])
