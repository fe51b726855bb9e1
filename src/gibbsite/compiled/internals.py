"""All use of Numba's private parts. It is imported only under the releases that `jit` knows.

Numba optimises each function and emits its machine code, and then does both again inside every
caller. Here a helper is only translated, by the few passes that our code needs, and is optimised
once, in the kernel that uses it. `tests/test_compiling.py` names any part that a release changes.
"""

import pickle
from collections.abc import Callable
from functools import cache
from typing import Any, ClassVar

import llvmlite.binding
from numba import njit
from numba.core import caching, codegen, compiler, registry, runtime, serialize
from numba.core.compiler_machinery import PassManager
from numba.core.typing.templates import AttributeTemplate as AttributeTemplate

from gibbsite.compiled.cache import KernelFiles, write_sealed

OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True, "nogil": True}
PASSES = (
    "TranslateByteCode",
    "FixupArgs",
    "IRProcessing",
    "GenericRewrites",
    "ReconstructSSA",
    "NopythonTypeInference",
    "PreLowerStripPhis",
    "IRLegalization",
    "NativeLowering",
    "NoPythonBackend",
)


class _Untouched(codegen.JITCodeLibrary):
    def _optimize_functions(self, module: Any) -> None:
        pass

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _OptimisedOnce(codegen.JITCodeLibrary):
    def add_ir_module(self, module: Any) -> None:
        for function in module.functions:
            if "cpython" in function.name and not function.is_declaration:  # it only unpacks
                function.attributes.add("noinline")
                function.attributes.add("optnone")
        super().add_ir_module(module)

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        passes, builder = self._codegen._module_pass_manager()
        passes.run(self._final_module, builder)


class _Unchecked(PassManager):
    def _runPass(self, index: int, step: Any, state: Any) -> None:
        step.analysis = self._analysis
        step.run_pass(state)


class _Lean(compiler.CompilerBase):
    library: ClassVar = _Untouched

    def define_pipelines(self) -> list[PassManager]:
        state, passes = self.state, _Unchecked("lean")
        state.library = self.library(state.targetctx.codegen(), state.func_id.func_qualname)
        state.type_annotation = None
        usual = compiler.DefaultPassBuilder.define_nopython_pipeline(state).passes
        passes.passes += [step for step in usual if step[0].__name__ in PASSES]
        passes.finalize()
        return [passes]


class _LeanKernel(_Lean):
    library = _OptimisedOnce

    def define_pipelines(self) -> list[PassManager]:
        pipelines = super().define_pipelines()
        self.state.library.enable_object_caching()
        return pipelines


@cache
def translate(function: Callable[..., Any], arguments: tuple, inline: bool) -> Any:
    flags = compiler.Flags()
    flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
    flags.nrt, flags.error_model, flags.forceinline = False, "numpy", inline
    flags.fastmath = {"contract"}  # fused multiply-add only: infinities keep their meaning
    contexts = registry.cpu_target.typing_context, registry.cpu_target.target_context
    return compiler.compile_extra(
        *contexts, function, arguments, None, flags, {}, pipeline_class=_Lean
    )


def call_translated(context: Any, builder: Any, result: Any, values: list) -> Any:
    context.add_linking_libs([result.library])
    return context.call_internal(builder, result.fndesc, result.signature, values)


def stored_kernel(function: Callable[..., Any], files: KernelFiles) -> Any:
    dispatcher = njit(function, pipeline_class=_LeanKernel, **OPTIONS)
    dispatcher._cache = _Cache(files)
    return dispatcher


def processor() -> tuple:
    return registry.cpu_target.target_context.codegen().magic_tuple()


class _Cache(caching.NullCache):
    def __init__(self, files: KernelFiles) -> None:
        self._files = files

    def load_overload(self, signature: Any, context: Any) -> Any:
        if stored := self._files.read(getattr(signature, "args", signature), processor()):
            # Finished code needs only the runtime. Numba would load its whole compiler here.
            runtime.rtsys.initialize(context)
            return compiler.CompileResult._rebuild(context, *pickle.loads(stored))
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        """Without the bitcode, which is for callers to inline, and loads slowly."""
        (name, kind, (code, _)), *rest = result._reduce()
        entries = result.fndesc.llvm_cpython_wrapper_name, result.fndesc.llvm_func_name
        names = llvmlite.binding.parse_assembly("".join(f'@"{e}" = global i8 0\n' for e in entries))
        content = serialize.dumps(((name, kind, (code, names.as_bitcode())), *rest))
        write_sealed(self._files.path(getattr(signature, "args", signature), processor()), content)
