"""A script's own code in a sweep: sending it to workers, and noticing that it has changed."""

import dis
import hashlib
import inspect
import io
import pickle
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle

from orndroids.base.errors import InputError
from orndroids.base.files import digest
from orndroids.base.registry import Registered
from orndroids.lab.sweep.columns import Measure
from orndroids.scene.plugins import PluginCode

_DEFINING_CLASSES = threading.Lock()


class NotPortable(Exception):
    """The user's code works only in the process that it came from."""


class UserCode:
    """A script's or notebook's measures, and the behaviours, sensors and so on that it defines.

    They are pickled by value, so lambdas and closures arrive whole. A worker unpickles them only
    when it enters `loaded`, since they may refer to plugins that it has yet to load.
    """

    def __init__(self, measures: Mapping[str, Measure], scenes_text: str) -> None:
        classes = user_classes(scenes_text)
        self._code: Any = (dict(measures), classes)
        self._has_classes = bool(classes)
        self._pickled = b""

    def pickled(self) -> bytes:
        """The code as bytes. Raises NotPortable if it cannot be pickled."""
        if not self._pickled:
            try:
                self._pickled = cloudpickle.dumps(self._code)
            except Exception as error:  # Such as a closure that holds an open file.
                raise NotPortable(str(error)) from None
        return self._pickled

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_code": None, "_pickled": self.pickled()}

    @contextmanager
    def loaded(self) -> Iterator[dict[str, Measure]]:
        """The functions, by name. In a worker, this also defines the classes.

        Unpickling a class again registers an empty copy. So the true one is put back, and a
        worker's threads take turns.
        """
        if self._code:
            yield self._code[0]
            return
        with _DEFINING_CLASSES if self._has_classes else nullcontext():
            try:
                functions, classes = pickle.loads(self._pickled)
            except Exception as error:  # Such as a function of a module that cannot be imported.
                raise NotPortable(str(error)) from None
            for member in classes:
                member.kinds[member.kind] = member
            yield functions


def user_classes(scenes_text: str) -> list[type]:
    """The registered classes of no plugin that the main script defines, or that the scenes name."""
    of_plugins = PluginCode.in_use().kinds.values()
    classes = []
    for family in Registered.__subclasses__():
        for kind, member in family.kinds.items():
            if member.is_built_in() or member in of_plugins:
                continue
            if member.__module__ == "__main__" or kind in scenes_text:
                classes.append(member)
                # pydantic keeps the locals of the function that defined it, such as a Dask client.
                member.__pydantic_parent_namespace__ = None
    return classes


def checksum_of(code: Any) -> str:
    """A checksum of a script's functions or classes, and of the values and modules they use."""
    contents = io.BytesIO()
    try:
        _ContentsPickler(contents).dump(code)
    except Exception as error:
        raise InputError(f"output: a table cannot record what your code holds: {error}") from None
    return hashlib.sha256(contents.getvalue()).hexdigest()


class _ContentsPickler(pickle.Pickler):
    """Unlike cloudpickle's, its bytes are the same in every process. Nothing unpickles them."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.fast = True  # Equal values give equal bytes, whether or not they are one object.
        self._seen: set[Any] = set()

    def persistent_id(self, thing: Any) -> Any:
        if isinstance(thing, set | frozenset):
            return sorted(map(repr, thing))
        if isinstance(thing, ModuleType):
            return thing.__name__, digest(Path(getattr(thing, "__file__", None) or ""))
        if isinstance(thing, CodeType):
            return thing.co_code, thing.co_names, thing.co_consts
        if isinstance(thing, property):
            return [thing.fget]
        if not isinstance(thing, FunctionType | type):  # It may wrap a function, as numba's do.
            return [thing.__wrapped__] if hasattr(thing, "__wrapped__") else None
        is_imported = thing.__module__ != "__main__" and "<" not in thing.__qualname__
        if is_imported or thing in self._seen:
            return thing.__qualname__, is_imported and sys.modules.get(thing.__module__)
        self._seen.add(thing)
        if isinstance(thing, type):
            fields = getattr(thing, "model_fields", {})
            own = [each for name, each in vars(thing).items() if callable(each) or name[0] != "_"]
            return thing.__bases__, own, [field.default for field in fields.values()]
        used = {name: thing.__globals__.get(name) for name in _names_in(thing.__code__)}
        held = [cell.cell_contents for cell in thing.__closure__ or ()]
        return thing.__code__, thing.__defaults__, thing.__kwdefaults__, held, used


def _names_in(code: CodeType) -> Iterator[str]:
    """The globals that some code reads, in its lambdas and comprehensions too."""
    yield from (step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL")
    for inner in filter(inspect.iscode, code.co_consts):
        yield from _names_in(inner)
