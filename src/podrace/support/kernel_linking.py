"""Compiles the kernels that only other kernels call.

Numba optimises each function with all of its callees and makes machine code for it, and then does
the same again for each caller. Only an entry kernel's machine code ever runs, so the others stop
at LLVM's intermediate form, which their callers link in.
"""

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class _LinkOnlyLibrary(JITCodeLibrary):  # type: ignore[misc]
    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    @property
    def codegen(self) -> Any:
        # An environment is for Python objects, which kernels lack, and lives in machine code.
        return SimpleNamespace(set_env=lambda name, environment: None)


class CalleeCompiler(Compiler):  # type: ignore[misc]
    def compile_extra(self, function: Callable[..., Any]) -> Any:
        self.state.library = _LinkOnlyLibrary(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)
