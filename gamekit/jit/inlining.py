"""Numba's compiler, without the work that kernels and their inlined helpers have no use for."""

import contextlib
import functools
import inspect
from collections.abc import Callable, Iterator
from typing import Any

from numba import types
from numba.core import cgutils, typed_passes, untyped_passes
from numba.core.compiler import Compiler
from numba.core.compiler_machinery import register_pass
from numba.core.lowering import Lower
from numba.core.targetconfig import ConfigStack
from numba.extending import register_jitable

from gamekit.jit.linking import HelperLibrary, KernelLibrary

_FOR_REPORTS = {typed_passes.AnnotateTypes, typed_passes.DumpParforDiagnostics}
_FOR_ALLOCATING_CODE = {
    typed_passes.NopythonRewrites,  # fuses expressions of arrays
    typed_passes.IRLegalization,  # finds where each reference is released
}


class _Lowering(Lower):
    """It neither describes variables for a debugger, nor reads an old value only to drop it."""

    def alloca_lltype(self, name: str, lltype: Any, datamodel: Any = None) -> Any:
        return cgutils.alloca_once(self.builder, lltype, name=name)

    def storevar(self, value: Any, name: str, argidx: int | None = None) -> None:
        if self.context.enable_nrt or name in self._singly_assigned_vars:
            super().storevar(value, name, argidx)
        else:
            self.builder.store(value, self.getvar(name))


@register_pass(mutates_CFG=True, analysis_only=False)
class _LoweringPass(typed_passes.NativeLowering):
    _name = "arena_lowering"
    lowering_class = _Lowering


class _Compiler(Compiler):
    library: type

    def compile_extra(self, function: Any) -> Any:
        self.state.library = self.library(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        with _operators_remembered():
            return super().compile_extra(function)

    def define_pipelines(self) -> list[Any]:
        # Numba compiles a helper anew for a caller whose flags differ, even in these.
        flags = ConfigStack().top()
        flags.release_gil, flags.no_cpython_wrapper, flags.forceinline = False, True, True
        [pipeline] = super().define_pipelines()
        needless = self._needless_passes()
        pipeline.passes = [
            (_LoweringPass if step is typed_passes.NativeLowering else step, description)
            for step, description in pipeline.passes
            if step not in needless
        ]
        return [pipeline]

    def _needless_passes(self) -> set[type]:
        if self.state.flags.nrt:
            return _FOR_REPORTS
        if any(map(inspect.iscode, self.state.func_id.code.co_consts)):
            return _FOR_REPORTS | _FOR_ALLOCATING_CODE
        return _FOR_REPORTS | _FOR_ALLOCATING_CODE | {untyped_passes.InlineClosureLikes}


class HelperCompiler(_Compiler):
    library = HelperLibrary


class KernelCompiler(_Compiler):
    library = KernelLibrary


_signatures: dict[Any, Any] = {}
_get_call_type = types.Function.get_call_type


def _remembered_call_type(function: Any, context: Any, args: Any, keywords: Any) -> Any:
    """Type a call once. Overloads are left out: the caller's flags choose their compilation."""
    key = function, tuple(args)
    if keywords or (signature := _signatures.get(key)) is None:
        signature = _get_call_type(function, context, args, keywords)
        if not keywords and function.get_impl_key(signature) is function.typing_key:
            _signatures[key] = signature
    return signature


@contextlib.contextmanager
def _operators_remembered() -> Iterator[None]:
    """Keep Numba from trying all of an operator's templates again at each use of it."""
    before, types.Function.get_call_type = types.Function.get_call_type, _remembered_call_type
    try:
        yield
    finally:
        types.Function.get_call_type = before


# Compiled code allocates nothing, so reference counting would be pure cost.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
KERNEL_OPTIONS = _OPTIONS | {"pipeline_class": KernelCompiler}
HELPER_OPTIONS = _OPTIONS | {"pipeline_class": HelperCompiler, "forceinline": True}


@functools.cache
def register(function: Callable[..., Any]) -> None:
    """Let compiled code call the function, just as it is written."""
    register_jitable(**HELPER_OPTIONS)(function)
