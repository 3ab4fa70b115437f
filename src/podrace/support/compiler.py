"""Compiles kernels, and keeps them between runs. Every use of Numba's private names is here.

Kernels allocate nothing, so they are compiled without reference counting, which would otherwise
cost more than their work. They check no bounds: every index is validated before it gets there.
"""

import logging
import pickle
import re
import sys
from collections.abc import Callable
from functools import cache
from types import SimpleNamespace
from typing import Any

import numba
from numba.core import compiler, serialize
from numba.core.caching import NullCache
from numba.core.codegen import JITCodeLibrary
from numba.extending import register_jitable

from podrace.support.cache import load_cached, source_digest, store_cached

_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_VERSIONS_KEPT = 8

log = logging.getLogger("podrace.compile")


def compiled(function: Callable[..., Any], callees: dict[Callable[..., Any], bool]) -> Any:
    """`callees` says which to inline. It is emptied into Numba when something must be compiled."""
    if numba.config.DISABLE_JIT:
        return function
    dispatcher = numba.njit(nogil=True, **_OPTIONS)(function)
    dispatcher._cache = KernelCache(function, callees)
    return dispatcher


class KernelCache(NullCache):  # type: ignore[misc]
    """Keyed on every source that the kernel imports.

    Numba's own cache misses a change in a callee's file, writes beside the source, and fails on a
    damaged entry or a full disk.
    """

    def __init__(self, function: Callable[..., Any], callees: dict[Callable[..., Any], bool]):
        self._callees = callees
        self._module = function.__module__
        self._kind = f"kernels/{function.__module__}.{function.__name__}"

    def load_overload(self, signature: Any, target_context: Any) -> Any:
        stored = load_cached(self._kind, self._key(signature, target_context.codegen()))
        if stored is None:
            _announce_compiling()
            while self._callees:
                callee, inline = self._callees.popitem()
                register_jitable(forceinline=inline, pipeline_class=_Callee, **_OPTIONS)(callee)
            return None
        return compiler.CompileResult._rebuild(target_context, *pickle.loads(stored))

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if self._module.startswith("podrace.") and not compiled.library.has_dynamic_globals:
            content = serialize.dumps(compiled._reduce())
            key = self._key(signature, compiled.codegen)
            store_cached(self._kind, key, content, _VERSIONS_KEPT)

    def _key(self, signature: Any, codegen: Any) -> str:
        # Numba numbers types in the order that a process meets them.
        types = re.sub(r"#\d+", "", repr(signature))
        build = (sys.version, numba.__version__, numba.config.BOUNDSCHECK, codegen.magic_tuple())
        return f"{source_digest(self._module)} {build} {types}"


@cache
def _announce_compiling() -> None:
    """Once a run. Each part is compiled when it is first used, and most of it by the first race."""
    build = f"{sys.version} {numba.__version__}"
    if load_cached("announced", build):
        log.info("Preparing code that this machine has not run before.")
    else:
        log.info("Compiling for this machine, which takes under a minute. The result is kept.")
        store_cached("announced", build, b"compiling", _VERSIONS_KEPT)


class _LinkOnlyLibrary(JITCodeLibrary):  # type: ignore[misc]
    """Stops at LLVM's intermediate form, which callers link in.

    Numba would optimise each function with all of its callees and make machine code for it, and
    then do the same again for each caller. Only an entry kernel's machine code ever runs.
    """

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    @property
    def codegen(self) -> Any:
        # An environment is for Python objects, which kernels lack, and lives in machine code.
        return SimpleNamespace(set_env=lambda name, environment: None)


class _Callee(compiler.Compiler):  # type: ignore[misc]
    def compile_extra(self, function: Callable[..., Any]) -> Any:
        self.state.library = _LinkOnlyLibrary(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)
