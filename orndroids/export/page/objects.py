"""Stand-ins for moderngl's objects, which hold what they are given and draw nothing.

Each has slots, so a renderer that sets something which the page would not follow fails at once.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import moderngl
import numpy as np

_DECLARED = re.compile(r"\b(uniform|in)\s+(?:\w+p\s+)?(\w+)\s+(\w+(?:\[\w+\])?(?:\s*,\s*\w+)*)\s*;")
_FORMAT = re.compile(r"(\d*)([fiux])(\d?)")


def as_bytes(data: Any) -> bytes:
    """A copy of anything that moderngl takes as data."""
    return memoryview(data).tobytes()


@dataclass(eq=False, slots=True)
class Resource:
    released: bool = field(default=False, init=False)

    def release(self) -> None:
        self.released = True


@dataclass(eq=False, slots=True)
class Buffer(Resource):
    data: bytes

    @property
    def size(self) -> int:
        return len(self.data)

    def orphan(self, size: int = -1) -> None:
        self.data = bytes(self.size if size < 0 else size)

    def write(self, data: Any, offset: int = 0) -> None:
        data = as_bytes(data)
        self.data = self.data[:offset] + data + self.data[offset + len(data) :]


@dataclass(eq=False, slots=True)
class Texture(Resource):
    size: tuple[int, ...]
    components: int
    data: bytes | None
    dtype: str
    units: dict[int, "Texture"]  # the context's
    filter: tuple[int, int] = moderngl.LINEAR, moderngl.LINEAR
    repeat_x: bool = True
    repeat_y: bool = True
    repeat_z: bool = True
    anisotropy: float = 1.0
    drawn_into: bool = False

    @property
    def height(self) -> int:
        return self.size[1]

    def write(self, data: Any, viewport: tuple[int, ...] | None = None) -> None:
        """A texture that is written in parts is one that the page fills for itself."""
        self.data = None if viewport else as_bytes(data)

    def build_mipmaps(self, base: int = 0, max_level: int = 1000) -> None:
        self.filter = moderngl.LINEAR_MIPMAP_LINEAR, moderngl.LINEAR

    def use(self, location: int = 0) -> None:
        self.units[location] = self


@dataclass(eq=False, slots=True)
class Renderbuffer(Resource):
    size: tuple[int, ...]


class Uniform(moderngl.Uniform):
    def __init__(self, name: str, values: dict[str, list[float]]) -> None:
        self._name, self._values = name, values

    def write(self, data: Any) -> None:
        self.value = np.frombuffer(data, "f4")

    @property
    def value(self) -> Any:
        return self._values[self._name]

    @value.setter
    def value(self, value: Any) -> None:
        self._values[self._name] = np.asarray(value, "f4").ravel().tolist()


class Attribute(NamedTuple):
    location: str  # its name will do


class Program(Resource):
    """It has all that its source declares, whether or not a driver would keep it."""

    def __init__(self, sources: dict[str, str]) -> None:
        super().__init__()
        self.sources, self.glo = sources, id(self)
        self.values: dict[str, list[float]] = {}
        self.samplers: list[str] = []
        self.extra: Any = None
        self._members: dict[str, Uniform | Attribute] = {}
        for stage, source in sources.items():
            for kind, type_, names in _DECLARED.findall(re.sub(r"//.*", "", source)):
                for name in re.findall(r"(?<![\[\w])\w+", names):
                    if kind == "uniform":
                        self._members[name] = Uniform(name, self.values)
                        self.samplers += [name] * ("sampler" in type_)
                    elif stage == "vertex_shader":
                        self._members[name] = Attribute(name)

    def get(self, name: str, default: Any) -> Any:
        return self._members.get(name, default)

    def __iter__(self) -> Iterator[str]:
        return iter(self._members)

    def __getitem__(self, name: str) -> Any:
        return self._members[name]


class Binding(NamedTuple):
    """Where an attribute's values are."""

    buffer: Buffer
    dtype: str  # as NumPy names it
    width: int
    normalized: bool
    offset: int
    stride: int
    divisor: int


def bindings(buffer: Buffer, layout: str, *names: str) -> dict[str, Binding]:
    """The attributes that one of moderngl's formats describes, such as "3f 12x 4f1/i"."""
    fields, _, rate = layout.partition("/")
    divisor, found, offset = {"": 0, "v": 0, "i": 1, "r": 2**30}[rate], [], 0
    for count, kind, size in _FORMAT.findall(fields):
        width, size = int(count or 1), int(size or (1 if kind == "x" else 4))
        if kind != "x":
            fraction = (kind, size) == ("f", 1)
            found.append(("u1" if fraction else f"{kind}{size}", width, fraction, offset))
        offset += width * size
    return {
        name: Binding(buffer, *each, offset, divisor)
        for name, each in zip(names, found, strict=True)
    }
