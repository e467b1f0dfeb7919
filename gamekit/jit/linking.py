"""From LLVM's code for single functions to machine code for a kernel.

Numba would link each helper with all that it calls, optimise it and make machine code of it, and
then do so again in every caller. A helper is only ever inlined, so here all that waits for the
kernel, which is linked and optimised once.
"""

from collections.abc import Container, Iterator
from typing import Any

import llvmlite.binding as llvm
from numba.core.codegen import JITCodeLibrary


class _Library(JITCodeLibrary):
    def _optimize_functions(self, module: Any) -> None:
        """Left to the passes over the whole kernel."""

    def _link_callees(self, module: Any) -> None:
        """Add to `module` all that this library calls, however indirectly, once each."""
        callees = list(self._callees(set()))
        for library in callees:
            if isinstance(library, HelperLibrary):
                module.link_in(library._final_module, preserve=True)
        # Numba's own libraries come last: the linker takes from them only what is called by then.
        for library in callees:
            if not isinstance(library, HelperLibrary):
                module.link_in(library._get_module_for_linking(), preserve=True)

    def _callees(self, seen: set[Any]) -> Iterator[Any]:
        for library in self._linking_libraries:
            if library not in seen:
                seen.add(library)
                yield library
                if isinstance(library, HelperLibrary):
                    yield from library._callees(seen)


class HelperLibrary(_Library):
    """One function, neither linked nor optimised."""

    _shared_module: Any

    def finalize(self) -> None:
        self._finalized = True

    def _get_module_for_linking(self) -> Any:
        """For a caller that Numba compiles by itself: the function and all that it calls."""
        if self._shared_module is None:
            self._shared_module = self._final_module.clone()
            self._link_callees(self._shared_module)
            _set_linkage(self._shared_module, llvm.Linkage.linkonce_odr)
        return self._shared_module

    @property
    def codegen(self) -> "HelperLibrary":
        """Numba asks for this only to call `set_env`, which has no machine code to write to."""
        return self

    def set_env(self, name: str, environment: Any) -> None:
        pass


class KernelLibrary(_Library):
    """A function that Python calls, with all its helpers."""

    def finalize(self) -> None:
        self._codegen._check_llvm_bugs()
        module = self._final_module
        self._entries = {function.name for function in self.get_defined_functions()}
        self._link_callees(module)
        _set_linkage(module, llvm.Linkage.internal, keep=self._entries)
        passes, builder = self._codegen._module_pass_manager()
        passes.run(module, builder)
        module.verify()
        self._finalize_final_module()

    def _get_module_for_linking(self) -> Any:
        """Only the names of the entry points, since nothing links to a kernel.

        The cache keeps this beside the machine code, and every load parses it to learn the names.
        """
        return llvm.parse_assembly("\n".join(f'@"{name}" = global i8 0' for name in self._entries))


def _set_linkage(module: Any, linkage: Any, keep: Container[str] = ()) -> None:
    """Give the functions a linkage that lets LLVM drop them once they are inlined."""
    for function in module.functions:
        is_exported = not function.is_declaration and function.linkage == llvm.Linkage.external
        if is_exported and function.name not in keep:
            function.linkage = linkage
