"""Marks the functions that Numba compiles.

Only an entry kernel imports Numba, so the menus and the drawing can call the others, as plain
Python, without waiting for it.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from podrace.support.cpp_runtime import require_cpp_runtime
from podrace.support.instructions import lowest_bit, prefetch

Function = TypeVar("Function", bound=Callable[..., Any])

# Each kernel that Numba has yet to be told of, and whether to inline it.
unregistered: dict[Callable[..., Any], bool] = {prefetch: True, lowest_bit: True}


def kernel(function: Function) -> Function:
    """Compiled, and never inlined, when a kernel calls it; plain Python when Python does."""
    unregistered[function] = False
    return function


def inline_kernel(function: Function) -> Function:
    """A kernel for hot paths: always inlined, so that its arrays are never passed."""
    unregistered[function] = True
    return function


def entry_kernel(function: Function) -> Function:
    """Where Python enters compiled code. It is cached on disk, and releases the GIL."""
    require_cpp_runtime()
    from podrace.support.compiler import compiled

    return cast(Function, compiled(function, unregistered))
