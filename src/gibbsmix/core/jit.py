"""The numba policy, in three decorators.

Only `entry` functions can be called from Python, and only they may allocate arrays. The rest are
compiled without reference counting or Python wrappers, which would cost more than their work.
"""

import contextlib
import functools
import gc
import hashlib
import logging
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from types import SimpleNamespace
from typing import Any, TypeVar, cast

import numba
from numba.core import caching, codegen, event, sigutils

from gibbsmix.core.indexing import Compiler

Function = TypeVar("Function", bound=Callable[..., Any])

_PACKAGE = Path(__file__).parent.parent
_IMPORT = re.compile(r"^from gibbsmix\.([\w.]+) import (\([^)]*\)|.*)", re.MULTILINE)

# Full fastmath assumes that nothing is infinite or NaN, but interval cells have infinite ends.
_OPTIONS: dict[str, Any] = {
    "error_model": "numpy",
    "fastmath": {"contract", "arcp", "nsz"},
    "no_cfunc_wrapper": True,
    "pipeline_class": Compiler,
}


class _Unfinished(codegen.JITCodeLibrary):  # type: ignore[misc]
    """The LLVM code of a function that is only ever linked into an entry.

    numba would optimise it and make machine code of it, with everything that it calls, and then
    do both again for each caller up the chain. Only the entry's machine code is ever run.
    """

    codegen = SimpleNamespace(set_env=lambda name, environment: None)  # It has no address to set.

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        """Left to the entry."""

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _InternalCompiler(Compiler):
    def define_pipelines(self) -> list[Any]:
        self.state.library = _Unfinished(self.state.targetctx.codegen(), "internal")
        return super().define_pipelines()


_INTERNAL = _OPTIONS | {
    "_nrt": False,
    "no_cpython_wrapper": True,
    "pipeline_class": _InternalCompiler,
}


def compiled(function: Function) -> Function:
    """Compile a function that only compiled code calls."""
    return cast(Function, numba.njit(**_INTERNAL)(function))


def inlined(function: Function) -> Function:
    """Compile a small or hot function into each of its callers."""
    return cast(Function, numba.njit(forceinline=True, **_INTERNAL)(function))


def entry(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL and is cached on disk.

    numba checks only the file that defines a cached function, not those of its callees. Its cache
    files are named after the function, so the name carries a hash of every file that is imported.
    """
    digest = hashlib.sha256(repr(numba.config.BOUNDSCHECK).encode())
    for path in sorted(_sources(Path(function.__code__.co_filename), set())):
        digest.update(_read(path).encode())
    function.__qualname__ += f"_{digest.hexdigest()[:12]}"
    dispatcher = numba.njit(nogil=True, **_OPTIONS)(function)
    with contextlib.suppress(RuntimeError):  # No writable folder: compile in every process.
        dispatcher._cache = _Cache(function)
    dispatcher.compile = _collector_paused()(dispatcher.compile)
    return cast(Function, dispatcher)


@contextlib.contextmanager
def _collector_paused() -> Iterator[None]:
    """Compiling makes millions of objects that stay in use, which are slow to search for cycles."""
    with contextlib.ExitStack() as stack:
        if gc.isenabled():
            gc.disable()
            stack.callback(gc.enable)
        yield


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    """numba's disk cache, where a damaged file or a full disk costs a compilation and no more."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            found = super().load_overload(signature, context)
        except Exception:
            with contextlib.suppress(OSError):
                self.flush()
            return None
        # Processes that save other signatures at one moment can cross their entries in the index.
        wanted = sigutils.normalize_signature(signature)[0]
        return found if found and tuple(found.signature.args) == tuple(wanted) else None

    def save_overload(self, signature: Any, result: Any) -> None:
        with contextlib.suppress(OSError):
            super().save_overload(signature, result)


@functools.cache
def _read(path: Path) -> str:
    return path.read_text(encoding="utf-8")


def _sources(path: Path, found: set[Path]) -> set[Path]:
    """Add `path` to `found`, with the package's files that it imports, directly or not."""
    if path not in found and path.is_file():
        found.add(path)
        for module, names in _IMPORT.findall(_read(path)):
            stem = _PACKAGE.joinpath(*module.split("."))
            for imported in (stem, *(stem / name for name in re.findall(r"\w+", names))):
                _sources(imported.with_suffix(".py"), found)
    return found


class _Notice(event.Listener):  # type: ignore[misc]
    """Explains the wait, once, when the disk cache misses."""

    given = False

    def on_start(self, started: Any) -> None:
        # This hears every compilation in the process, and a generated function has no module.
        dispatcher = started.data["dispatcher"]
        if self.given or not (module := str(dispatcher.__module__)).startswith("gibbsmix."):
            return
        self.given = True
        what = "its sampler" if module.endswith(".iteration") else "a routine that this task needs"
        fate = "It is kept for later runs"
        if not isinstance(dispatcher._cache, _Cache):
            fate = "No folder can keep it for later runs: set NUMBA_CACHE_DIR to one"
        logging.getLogger("gibbsmix").warning("gibbsmix is compiling %s. %s.", what, fate)

    def on_end(self, ended: Any) -> None:
        """Nothing to say."""


event.register("numba:compile", _Notice())
