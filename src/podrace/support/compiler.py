"""Compiles kernels, and keeps them between runs. Numba's private names are here and in `lowering`.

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
from numba.core import compiler, serialize, typed_passes, types, untyped_passes
from numba.core.caching import NullCache
from numba.core.ccallback import CFunc
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler_machinery import PassManager, register_pass
from numba.core.sigutils import normalize_signature
from numba.core.types.misc import unliteral
from numba.core.typing.templates import infer_global

from podrace.support.cache import load_cached, source_digest, store_cached
from podrace.support.lowering import Callee, KernelDispatcher, KernelLowering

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


@cache
def compiled_callback(function: Callable[..., None], signature: str) -> Any:
    """For C to call, at its `address`. It is kept as a kernel is, but can call none."""
    callback: Any = CFunc(function, normalize_signature(signature), {}, {"_nrt": False})
    callback._cache = KernelCache(function, {})
    callback.compile()
    return callback


class _Entry(KernelDispatcher):
    def compile(self, signature: Any) -> Any:
        """Numba keeps most of what it makes, so collecting garbage meanwhile only takes time."""
        was_collecting = gc.isenabled()
        gc.disable()
        try:
            return _call_with_room(super().compile, signature)
        finally:
            if was_collecting:
                gc.enable()


def _call_with_room(function: Callable[[Any], Any], argument: Any) -> Any:
    """CPython maps a small block of stack, and unmaps it, whenever calls cross the end of one.

    The compiler's deep calls would do that 300,000 times. This frame is a little over half of the
    large block that is mapped for it, and they fit in the rest.
    """
    return function(argument)


_call_with_room.__code__ = _call_with_room.__code__.replace(co_stacksize=1 << 16)

_registered: list[Callee] = []  # Numba holds them weakly


def _register(function: Callable[..., Any], inline: bool) -> None:
    """`register_jitable` would compile it again for each set of its callers' options."""
    options = _OPTIONS | {"forceinline": inline, "no_cpython_wrapper": True}
    _registered.append(Callee(function, {}, options, _Pipeline))
    infer_global(function, types.Dispatcher(_registered[-1]))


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
                _register(*self._callees.popitem())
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


class _CalleeLibrary(JITCodeLibrary):  # type: ignore[misc]
    """Stops at LLVM's intermediate form, tidied, which each entry kernel that needs it links in.

    Numba would optimise each function with all of its callees and make machine code for it, and
    then do the same again for each caller. Only an entry kernel's machine code ever runs.
    """

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout
        passes = llvm.create_new_module_pass_manager()
        passes.add_sroa_pass()
        passes.add_instruction_combine_pass()
        passes.add_simplify_cfg_pass()
        passes.run(module, self._codegen._pass_builder())

    def finalize(self) -> None:
        self._finalized = True

    @property
    def codegen(self) -> Any:
        # An environment is for Python objects, which kernels lack, and lives in machine code.
        return SimpleNamespace(set_env=lambda name, environment: None)


class _EntryLibrary(JITCodeLibrary):  # type: ignore[misc]
    _linking_libraries: list[Any]
    _optimize_functions = _CalleeLibrary._optimize_functions

    def finalize(self) -> None:
        module, waiting = self._final_module, self._linking_libraries
        own = {function.name for function in module.functions if not function.is_declaration}
        callees, self._linking_libraries = set(), []
        while waiting:
            library = waiting.pop()
            if not isinstance(library, _CalleeLibrary):
                self._linking_libraries.append(library)
            elif library not in callees:
                callees.add(library)
                module.link_in(library._final_module, preserve=True)
                waiting += library._linking_libraries
        for function in module.functions:
            if not function.is_declaration and function.name not in own:
                function.linkage = "internal"
        super().finalize()

    def _optimize_final_module(self) -> None:
        options = llvm.create_pipeline_tuning_options(speed_level=2)
        options.loop_vectorization = options.slp_vectorization = True
        options.loop_interleaving = False  # most loops are over eight cars, and would never use it
        builder = llvm.create_pass_builder(self._codegen._tm, options)
        builder.getModulePassManager().run(self._final_module, builder)


@register_pass(mutates_CFG=False, analysis_only=False)
class _Lowering(typed_passes.NativeLowering):  # type: ignore[misc]
    _name = "podrace_lowering"
    lowering_class = KernelLowering


class _Typing:
    """Numba's typing, with a memory: it would try every kind of `+` again for each sum."""

    known: ClassVar[dict[Any, Any]] = {}

    def __init__(self, context: Any) -> None:
        self._context = context

    def __getattr__(self, name: str) -> Any:
        return getattr(self._context, name)

    def resolve_function_type(self, function: Any, arguments: Any, keywords: Any) -> Any:
        key = function, tuple(arguments), tuple(dict(keywords).items())
        if key not in self.known:
            if getattr(function, "typing_key", None) in (min, max):
                numbers = arguments if len(arguments) > 1 else arguments[0]
                return self._context.unify_types(*map(unliteral, numbers))(*arguments)
            self.known[key] = self._context.resolve_function_type(function, arguments, keywords)
        return self.known[key]


class _Pipeline(compiler.CompilerBase):  # type: ignore[misc]
    """Without the passes for closures, `with`, array expressions and reference counts."""

    PASSES = (
        untyped_passes.TranslateByteCode,
        untyped_passes.FixupArgs,
        untyped_passes.IRProcessing,
        untyped_passes.GenericRewrites,
        untyped_passes.ReconstructSSA,
        typed_passes.NopythonTypeInference,
        typed_passes.PreLowerStripPhis,
        typed_passes.AnnotateTypes,
        _Lowering,
        typed_passes.NoPythonBackend,
    )

    def define_pipelines(self) -> list[Any]:
        state = self.state
        kind = _CalleeLibrary if state.flags.no_cpython_wrapper else _EntryLibrary
        state.library = kind(state.targetctx.codegen(), state.func_id.func_qualname)
        state.library.enable_object_caching()
        state.typingctx = _Typing(state.typingctx)
        passes = PassManager("podrace")
        for each in self.PASSES:
            passes.add_pass(each)
        passes.finalize()
        return [passes]
