"""The disk cache of compiled kernels, which several processes may fill at once.

numba's own goes stale only when a kernel's own file changes, and two processes that add to it
together can swap each other's entries. Here each entry has files of its own, whose names hold a
digest of all the code and constants that are compiled into it.
"""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from enum import EnumMeta
from functools import cache
from hashlib import blake2b
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import numba
import numpy as np

# The intrinsics of simd.py and doubles.py have no bytecode, so their source stands for them.
_TOOLKIT = "compiling.py", "shortcuts.py", "simd.py", "doubles.py"
_PLAIN = bool, int, float, complex, str, bytes, slice, np.dtype, type(None)


def kernel_cache(function: Callable[..., Any], needs_no_runtime: Callable[[], bool]) -> Any:
    """A numba cache for a kernel. It raises an error if no folder is writable.

    `needs_no_runtime` says whether what is compiled now can be loaded without numba's runtime.
    """
    toolkit_digest()  # Now, in case the files are replaced while this process runs.
    return _cache_class()(function, needs_no_runtime)


def shared_folder() -> Path | None:
    """A folder of the cache for files that are about no one kernel, if any is writable."""
    try:
        return Path(kernel_cache(shared_folder, lambda: True).cache_path)
    except Exception:
        return None


def digest(*facts: object) -> str:
    """A short hash of the `repr` of some values."""
    return blake2b(repr(facts).encode(), digest_size=8).hexdigest()


def code_digest(function: Any, known: dict[Any, str] | None = None) -> str:
    """A hash of a function's bytecode, the values that it names, and the helpers that it calls.

    Comments, the words of docstrings and line numbers do not count. `known` holds the digests
    that have been worked out already.
    """
    known = {} if known is None else known
    if function not in known:
        known[function] = "recursive"
        closure = tuple(cell.cell_contents for cell in function.__closure__ or ())
        facts: list[Any] = [_describe((function.__defaults__, closure), known)]
        for code in _with_nested(function.__code__):
            constants = [None if each is function.__doc__ else each for each in code.co_consts]
            parameters = code.co_varnames[: code.co_argcount]
            named = _values_named(code.co_names, function.__globals__)
            facts += [code.co_code, code.co_names, parameters]
            facts.append(_describe((*constants, *named), known))
        known[function] = digest(*facts)
    return known[function]


def _with_nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _with_nested(constant)


def _values_named(names: tuple[str, ...], scope: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """Each name that is a global, or an attribute of a module that is named too, and its value."""
    scopes = [scope]
    for searched in scopes:
        for name in names:
            if name not in searched:
                continue
            value = searched[name]
            is_module = isinstance(value, ModuleType)
            if is_module and not any(vars(value) is each for each in scopes):
                scopes.append(vars(value))
            if searched is scope or not is_module:  # A submodule may not have been imported.
                yield name, value


def _describe(value: Any, known: dict[Any, str]) -> Any:
    """All that numba may compile in of a value, with a `repr` that is the same in every process."""
    if isinstance(value, np.ndarray | np.generic):  # Their own `repr` rounds and abbreviates.
        return value.dtype, value.shape, value.strides, blake2b(value.tobytes()).digest()
    if isinstance(value, _PLAIN):
        return value
    if isinstance(value, tuple):
        return getattr(value, "_fields", ()), [_describe(each, known) for each in value]
    if isinstance(value, frozenset):
        return sorted(repr(_describe(each, known)) for each in value)
    if isinstance(value, ModuleType):
        return value.__name__
    if isinstance(value, EnumMeta):
        return repr(value.__members__)
    if isinstance(type(value), EnumMeta):
        return repr(value)
    if hasattr(value, "py_func"):
        return code_digest(value.py_func, known)
    if hasattr(value, "_field_defaults"):  # A class of named tuples.
        return value._fields, _describe(tuple(value._field_defaults.items()), known)
    name = getattr(value, "__qualname__", type(value).__name__)
    if "<locals>" in name:  # Functions that `simd` makes with one factory share a name.
        module = vars(sys.modules[value.__module__])
        return [key for key, each in module.items() if each is value]
    return name


def _describe_type(kind: Any) -> Any:
    """numba's name for a type leaves out a named tuple's fields, which are compiled as places."""
    members = [_describe_type(member) for member in getattr(kind, "types", ())]
    return str(kind), tuple(getattr(kind, "fields", ())), members


@cache
def toolkit_digest() -> str:
    """A hash of numba's version and of the files that decide how every kernel is compiled."""
    sources = [Path(__file__).with_name(name).read_bytes() for name in _TOOLKIT]
    return digest(numba.__version__, blake2b(b"".join(sources)).digest())


@cache
def _cache_class() -> type:
    from numba.core.caching import FunctionCache, IndexDataCacheFile

    digests: dict[Any, str] = {}
    lock = threading.Lock()

    def first_digest(function: Any) -> str:
        with lock:  # Or another thread could take the placeholder of a digest that is not finished.
            return code_digest(function, digests)

    class KernelCache(FunctionCache):
        """Any failure to load is a miss, and any failure to save is ignored."""

        def __init__(self, function: Any, needs_no_runtime: Callable[[], bool]) -> None:
            super().__init__(function)
            self._function, self._needs_no_runtime = function, needs_no_runtime
            self._name = f"{function.__module__}.{function.__name__}.{sys.implementation.cache_tag}"
            self._standalone = True  # Whether the entry in question needs none of numba's runtime.

        def entry(self, signature: Any, codegen: Any) -> str:
            """The path of an entry's files, without their endings."""
            types = [_describe_type(kind) for kind in signature]
            name = f"{self._current_name()}-{digest(types, codegen.magic_tuple())}"
            return str(Path(self.cache_path, name))

        def has(self, signature: Any, codegen: Any) -> bool:
            return Path(f"{self.entry(signature, codegen)}.1.nbc").exists()

        def load_overload(self, *arguments: Any, **named: Any) -> Any:
            self._standalone = True
            with suppress(Exception):  # The public method first loads that runtime, which is slow.
                loaded = self._load_overload(*arguments, **named)
                if loaded is not None:
                    return loaded
            try:
                self._standalone = self._needs_no_runtime()
                return super().load_overload(*arguments, **named)
            except Exception:  # Unpickling damaged bytes can raise anything.
                with suppress(Exception):
                    self.flush()
                return None

        def save_overload(self, *arguments: Any, **named: Any) -> None:
            with suppress(Exception):
                if code_digest(self._function) != first_digest(self._function):
                    return  # A constant has been changed since the entry got its name.
                super().save_overload(*arguments, **named)
                for path in Path(self.cache_path).glob(f"{self._name}[-.]*"):
                    if not path.name.startswith(self._current_name()):
                        path.unlink()

        def _current_name(self) -> str:
            return f"{self._name}-{digest(first_digest(self._function), toolkit_digest())}"

        def _index_key(self, signature: Any, codegen: Any) -> Any:
            name = Path(self.entry(signature, codegen)).name
            self._cache_file = IndexDataCacheFile(self.cache_path, name, name)
            return tuple(signature), self._standalone

    return KernelCache
