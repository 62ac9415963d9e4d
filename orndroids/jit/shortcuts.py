"""Making numba do less work while it compiles one of our kernels.

Each shortcut is a context manager that replaces an undocumented part of numba, and then puts it
back. They are used only under numba's compiler lock, so other numba code in the process never
meets them. `compiling` tries each before use, and leaves out any that fails.
"""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

_OBJECTS_BETWEEN_COLLECTIONS = 200_000


@contextmanager
def replaced(owner: Any, name: str, value: Any) -> Iterator[None]:
    """Replace an attribute of a class or a module within the block."""
    original = vars(owner)[name]
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, original)


@contextmanager
def helpers_left_as_ir() -> Iterator[None]:
    """Keep a function that only compiled code calls as LLVM IR, for its callers to link in.

    numba would also optimise it and make machine code of it, which nothing ever runs.
    """
    from numba.core.cpu import CPUContext

    get_executable = CPUContext.get_executable

    def executable_if_needed(context: Any, library: Any, description: Any, environment: Any) -> Any:
        names = {function.name for function in library.get_defined_functions()}
        if description.llvm_cpython_wrapper_name in names:
            return get_executable(context, library, description, environment)
        library._optimize_final_module = lambda: None
        library._finalize_final_module = library._finalize_dynamic_globals
        library.finalize()
        library._finalized = True
        return [].append  # numba looks the IR up by this, which must be a distinct built-in.

    with replaced(CPUContext, "get_executable", executable_if_needed):
        yield


@contextmanager
def optimised_once() -> Iterator[None]:
    """Run only LLVM's full pipeline. numba runs two more first, to prune reference counts."""
    from numba.core.codegen import CPUCodeLibrary

    def set_layout(library: Any, module: Any) -> None:
        module.data_layout = library.codegen._data_layout

    def optimise(library: Any) -> None:
        passes, builder = library.codegen._module_pass_manager()
        passes.run(library._final_module, builder)

    with (
        replaced(CPUCodeLibrary, "_optimize_functions", set_layout),
        replaced(CPUCodeLibrary, "_optimize_final_module", optimise),
    ):
        yield


@contextmanager
def call_types_remembered() -> Iterator[None]:
    """Find the type of `a[i]` or `a * b` once. numba tries dozens of overloads at each use."""
    from numba.core.types.functions import BaseFunction

    get_call_type = BaseFunction.get_call_type
    known: dict[tuple, Any] = {}

    def remembered(function: Any, context: Any, arguments: Any, named: Any) -> Any:
        if named:
            return get_call_type(function, context, arguments, named)
        key = function, *arguments
        if key not in known:
            known[key] = get_call_type(function, context, arguments, named)
        return known[key]

    with replaced(BaseFunction, "get_call_type", remembered):
        yield


@contextmanager
def rare_garbage_collection() -> Iterator[None]:
    """Compiling makes millions of objects that last until it ends, so looking at them is wasted."""
    usual = gc.get_threshold()
    gc.set_threshold(max(usual[0], _OBJECTS_BETWEEN_COLLECTIONS))
    try:
        yield
    finally:
        gc.set_threshold(*usual)


SHORTCUTS = helpers_left_as_ir, optimised_once, call_types_remembered, rare_garbage_collection
