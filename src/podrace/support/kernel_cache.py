"""Keeps compiled kernels between runs.

Numba's own cache misses a change in a callee's file, writes beside the source, and fails on a
damaged entry or a full disk. This one is keyed on every source that the kernel imports.
"""

import logging
import pickle
import re
import sys
from collections.abc import Callable
from functools import cache
from typing import Any

import numba
from numba.core import compiler, serialize
from numba.core.caching import NullCache

from podrace.support.cache import load_cached, source_digest, store_cached

_VERSIONS_KEPT = 8

log = logging.getLogger("podrace.compile")


class KernelCache(NullCache):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any]) -> None:
        self._module = function.__module__
        self._shelf = f"kernels/{function.__module__}.{function.__name__}"

    def load_overload(self, signature: Any, target_context: Any) -> Any:
        stored = load_cached(self._shelf, self._key(signature, target_context.codegen()))
        if stored is None:
            _announce_compiling()
            return None
        return compiler.CompileResult._rebuild(target_context, *pickle.loads(stored))

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if self._module.startswith("podrace.") and not compiled.library.has_dynamic_globals:
            content = serialize.dumps(compiled._reduce())
            key = self._key(signature, compiled.codegen)
            store_cached(self._shelf, key, content, _VERSIONS_KEPT)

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
