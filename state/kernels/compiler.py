"""The decorators that compile a function, and the per-user cache of compiled code."""

import hashlib
import logging
import os
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs
from numba.core import caching, event

Function = TypeVar("Function", bound=Callable[..., Any])

log = logging.getLogger(__name__)

# Kernels never allocate, so they need no reference counts, which are atomic and slow.
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile a loop that Python calls. Its caller allocates, and validates, every array."""
    dispatcher, users_folder = numba.njit(**_OPTIONS)(function), numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(_cache_folder(Path(function.__code__.co_filename).parent))
    try:
        dispatcher._cache = _KernelCache(function)
    finally:
        numba.config.CACHE_DIR = users_folder
    return cast(Function, dispatcher)


def inline(function: Function) -> Function:
    """Compile a helper that only kernels call."""
    return cast(
        Function, numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function)
    )


class _KernelCache(caching.FunctionCache):  # type: ignore[misc]
    def load_overload(self, signature: Any, context: Any) -> Any:
        """Numba would first load its whole compiler: a third of a second that kernels never use."""
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


@cache
def _cache_folder(package: Path) -> Path:
    """Numba notices edits to a kernel's own file only, so the folder is named for all it uses."""
    state = Path(__file__).parents[1]
    shared = [state / "limits.py", *state.glob("kernels/*.py"), *state.glob("counts/*.py")]
    digest = hashlib.sha256(os.environ.get("NUMBA_BOUNDSCHECK", "").encode())
    for source in sorted(path.read_bytes() for path in [*shared, *package.glob("*.py")]):
        digest.update(source)
    return _cache_root() / digest.hexdigest()[:16]


@cache
def _cache_root() -> Path:
    root = Path(os.environ.get("URNSTREAM_CACHE") or platformdirs.user_cache_dir("urnstream"))
    try:
        root.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError:
        return Path(tempfile.mkdtemp(prefix="urnstream-kernels-"))
    return root / "kernels"


class _FirstCompilationNotice(event.Listener):  # type: ignore[misc]
    said = False

    def on_start(self, started: Any) -> None:
        if not self.said and started.data["dispatcher"].__module__.startswith("urnstream."):
            self.said = True
            log.info("compiling for this machine; later runs start at once")

    def on_end(self, ended: Any) -> None:
        """Only the start is news."""


event.register("numba:compile", _FirstCompilationNotice())
