"""The disk cache saves a compilation, and never runs stale code or stops a run."""

import ast
import shutil
from functools import partial
from pathlib import Path
from unittest import mock

import numba
import pytest

from gibbsmix.core import indexing, jit
from tests.fits import output_of, start_python

PACKAGE = Path(jit.__file__).parent.parent
SOURCES = {
    "leaf": "FACTOR = 2",
    "middle": """
from gibbsmix.core.jit import compiled
from gibbsmix.leaf import FACTOR
@compiled
def scale(x):
    return FACTOR * x
""",
    "top": """
from gibbsmix.core.jit import entry
from gibbsmix.middle import scale
@entry
def answer(x):
    return scale(x)
""",
}


@pytest.fixture
def package(tmp_path):
    """A small stand-in for gibbsmix, with the real policy."""
    folder = tmp_path / "gibbsmix"
    (folder / "core").mkdir(parents=True)
    for module in (jit, indexing):
        shutil.copy(module.__file__, folder / "core")
    for name, source in {"__init__": "", **SOURCES}.items():
        (folder / f"{name}.py").write_text(source)
    return folder


def start(package, argument=10, first=""):
    home = str(package.parent / "home")
    env = {"HOME": home, "XDG_CACHE_HOME": home, "NUMBA_CACHE_DIR": ""}
    code = f"{first}\nfrom gibbsmix.top import answer\nprint(answer({argument}))"
    return start_python(code, cwd=package.parent, env=env)


def outcome(process):
    """The answer, and whether it had to be compiled."""
    out, errors = output_of(process)
    return out.strip(), "compiling" in errors


def test_processes_share_a_cold_cache_until_an_imported_file_changes(package):
    together = [start(package) for _ in range(3)]
    assert [outcome(process)[0] for process in together] == ["20"] * 3
    assert outcome(start(package)) == ("20", False)
    (package / "leaf.py").write_text("FACTOR = 30")
    assert outcome(start(package)) == ("300", True)


def test_a_damaged_or_crossed_cache_is_compiled_again(package):
    outcome(start(package, "1), answer(0.25"))
    whole, fractional = sorted(package.rglob("*.nbc"))
    shutil.copy(whole, fractional)
    assert outcome(start(package, 0.25)) == ("0.5", True)
    next(package.rglob("*.nbi")).write_bytes(b"")
    assert outcome(start(package)) == ("20", True)
    assert outcome(start(package)) == ("20", False)


def test_code_runs_where_the_cache_has_no_folder_or_no_room(package):
    no_room = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (10, 10))"
    assert outcome(start(package, first=f"import sys; sys.dont_write_bytecode = True; {no_room}"))[
        1
    ]
    shutil.rmtree(package / "__pycache__")
    for blocked in (package / "__pycache__", package.parent / "home"):
        blocked.touch()
    assert outcome(start(package)) == ("20", True)


def test_the_hash_follows_every_import_of_every_compiled_file():
    entries = [path for path in PACKAGE.rglob("*.py") if "\n@entry" in path.read_text()]
    assert entries
    for entry in entries:
        hashed = jit._sources(entry, set())
        for path in hashed:
            for node in ast.parse(path.read_text()).body:
                if isinstance(node, ast.Import):
                    assert not any(name.name.startswith("gibbsmix") for name in node.names), path
                elif isinstance(node, ast.ImportFrom):
                    assert node.level == 0, path
                    stem = PACKAGE.parent.joinpath(*node.module.split("."))
                    for each in (stem, *(stem / name.name for name in node.names)):
                        source = each.with_suffix(".py")
                        assert source in hashed or not source.is_file(), (path, source)


def test_a_generated_function_of_someone_else_still_compiles():
    scope = {}
    exec("def double(x): return 2 * x", scope)
    assert scope["double"].__module__ is None
    with mock.patch.object(jit._Notice, "on_start", partial(jit._Notice.on_start, jit._Notice())):
        assert numba.njit(scope["double"])(4) == 8
