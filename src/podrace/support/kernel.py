"""Marks the functions that Numba compiles.

Kernels allocate nothing, so they are compiled without reference counting, which would otherwise
cost more than their work. They check no bounds: every index is validated before it gets there.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.extending import register_jitable

from podrace.support.kernel_cache import KernelCache
from podrace.support.kernel_linking import CalleeCompiler

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_CALLEE_OPTIONS = {**_OPTIONS, "pipeline_class": CalleeCompiler}


def kernel(function: Function) -> Function:
    """Compiled when a kernel calls it; plain Python when Python does."""
    return cast(Function, register_jitable(**_CALLEE_OPTIONS)(function))


def inline_kernel(function: Function) -> Function:
    """A kernel for hot paths: always inlined, so that its arrays are never passed."""
    return cast(Function, register_jitable(forceinline=True, **_CALLEE_OPTIONS)(function))


def entry_kernel(function: Function) -> Function:
    """Where Python enters compiled code. It is cached on disk, and releases the GIL."""
    if numba.config.DISABLE_JIT:
        return function
    dispatcher = numba.njit(nogil=True, **_OPTIONS)(function)
    dispatcher._cache = KernelCache(function)
    return cast(Function, dispatcher)
