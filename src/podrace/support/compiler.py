"""Compiles kernels, and keeps them between runs. Every use of Numba's private names is here.

Kernels allocate nothing, so they are compiled without reference counting, which would otherwise
cost more than their work. They check no bounds: every index is validated before it gets there.
"""

import gc
import logging
import pickle
import re
import sys
from collections.abc import Callable
from functools import cache
from types import SimpleNamespace
from typing import Any, ClassVar

import llvmlite.binding as llvm
import numba
from numba.core import compiler, serialize, types
from numba.core.caching import NullCache
from numba.core.codegen import JITCodeLibrary
from numba.core.registry import CPUDispatcher
from numba.core.types.misc import unliteral
from numba.core.typing.templates import infer_global

from podrace.support.cache import load_cached, source_digest, store_cached

_OPTIONS = {
    "nopython": True,
    "_nrt": False,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
}
_VERSIONS_KEPT = 8

log = logging.getLogger("podrace.compile")


def compiled(function: Callable[..., Any], callees: dict[Callable[..., Any], bool]) -> Any:
    """`callees` says which to inline. It is emptied into Numba when something must be compiled."""
    if numba.config.DISABLE_JIT:
        return function
    dispatcher = _Entry(function, {}, _OPTIONS | {"nogil": True}, _Pipeline)
    dispatcher._cache = KernelCache(function, callees)
    return dispatcher


class _Entry(CPUDispatcher):  # type: ignore[misc]
    def compile(self, signature: Any) -> Any:
        """Numba keeps most of what it makes, so collecting garbage meanwhile only takes time."""
        was_collecting = gc.isenabled()
        gc.disable()
        try:
            return super().compile(signature)
        finally:
            if was_collecting:
                gc.enable()


class _Callee(CPUDispatcher):  # type: ignore[misc]
    """What compiled code calls in a plain function's place.

    `register_jitable` would compile it again for each set of its callers' options.
    """

    kept: ClassVar[list[Any]] = []  # Numba holds them weakly

    def __init__(self, function: Callable[..., Any], inline: bool) -> None:
        options = _OPTIONS | {"forceinline": inline, "no_cpython_wrapper": True}
        super().__init__(function, {}, options, _Pipeline)
        infer_global(function, types.Dispatcher(self))
        self.kept.append(self)

    def get_call_template(self, arguments: Any, keywords: Any) -> Any:
        """Once for all constants, not once for each."""
        return super().get_call_template(tuple(map(unliteral, arguments)), keywords)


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
                _Callee(*self._callees.popitem())
            return None
        return compiler.CompileResult._rebuild(target_context, *pickle.loads(stored))

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if self._module.startswith("podrace.") and not compiled.library.has_dynamic_globals:
            content = serialize.dumps(compiled._reduce())
            key = self._key(signature, compiled.codegen)
            store_cached(self._kind, key, content, _VERSIONS_KEPT)

    def _key(self, signature: Any, codegen: Any) -> str:
        # Numba numbers types in the order that a process meets them.
        kinds = re.sub(r"#\d+", "", repr(signature))
        build = (sys.version, numba.__version__, numba.config.BOUNDSCHECK, codegen.magic_tuple())
        return f"{source_digest(self._module)} {build} {kinds}"


@cache
def _announce_compiling() -> None:
    """Once a run. Each part is compiled when it is first used, and most of it by the first race."""
    build = f"{sys.version} {numba.__version__}"
    if load_cached("announced", build):
        log.info("Preparing code that this machine has not run before.")
    else:
        log.info("Compiling for this machine, which takes under a minute. The result is kept.")
        store_cached("announced", build, b"compiling", _VERSIONS_KEPT)


class _EntryLibrary(JITCodeLibrary):  # type: ignore[misc]
    """Only tidies each function, since the whole is optimised in the end."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout
        passes = llvm.create_new_module_pass_manager()
        passes.add_sroa_pass()
        passes.add_instruction_combine_pass()
        passes.add_simplify_cfg_pass()
        passes.run(module, self._codegen._pass_builder())

    def _optimize_final_module(self) -> None:
        # LLVM drops the unused arguments of a private function: most of a course's, for one.
        for function in self._final_module.functions:
            if function.linkage == llvm.Linkage.linkonce_odr:
                function.linkage = "internal"
                is_inline = b"alwaysinline" in b" ".join(function.attributes)
                if function.name.startswith("_ZN7podrace") and not is_inline:
                    function.add_function_attribute("noinline")
        super()._optimize_final_module()


class _CalleeLibrary(_EntryLibrary):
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


class _Pipeline(compiler.Compiler):  # type: ignore[misc]
    def compile_extra(self, function: Callable[..., Any]) -> Any:
        kind = _CalleeLibrary if self.state.flags.no_cpython_wrapper else _EntryLibrary
        self.state.library = kind(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        self.state.flags.noalias = _are_apart(self.state.args)
        return super().compile_extra(function)


def _are_apart(arguments: Any) -> bool:
    """Records of different kinds cannot overlap, so a write to one leaves the others loaded."""
    pointers = [kind for kind in arguments if not isinstance(kind, types.Number | types.Boolean)]
    return len({kind for kind in pointers if isinstance(kind, types.Record)}) == len(pointers)
