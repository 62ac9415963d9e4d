"""A stand-in for an OpenGL context, which records the renderer's calls for a page to replay.

The classes here stand in for moderngl's: they hold what they are given, and draw nothing. They
have slots, so a renderer that sets something which the page would not follow fails at once.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import moderngl
import numpy as np

from orndroids.render import Camera, View

_DECLARED = re.compile(r"\b(uniform|in)\s+(?:\w+p\s+)?(\w+)\s+(\w+(?:\[\w+\])?(?:\s*,\s*\w+)*)\s*;")
_FORMAT = re.compile(r"(\d*)([fiux])(\d?)")

SIZE = 1283, 719  # of the picture. No texture has this size, unless it follows the picture's.
_LARGEST = 16384  # pixels


def _as_bytes(data: Any) -> bytes:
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
        data = _as_bytes(data)
        self.data = self.data[:offset] + data + self.data[offset + len(data) :]


@dataclass(eq=False, slots=True)
class RecordedTexture(Resource):
    size: tuple[int, ...]
    components: int
    data: bytes | None
    dtype: str
    units: dict[int, "RecordedTexture"]  # the context's
    filter: tuple[int, int] = moderngl.LINEAR, moderngl.LINEAR
    repeat_x: bool = True
    repeat_y: bool = True
    repeat_z: bool = True
    drawn_into: bool = False

    @property
    def height(self) -> int:
        return self.size[1]

    def write(self, data: Any, viewport: tuple[int, ...] | None = None) -> None:
        """A texture that is written in parts is one that the page fills for itself."""
        self.data = None if viewport else _as_bytes(data)

    def build_mipmaps(self) -> None:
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
                        if "sampler" in type_:
                            self.samplers.append(name)
                    elif stage == "vertex_shader":
                        self._members[name] = Attribute(name)

    def get(self, name: str, default: Any) -> Any:
        return self._members.get(name, default)

    def __iter__(self) -> Iterator[str]:
        return iter(self._members)

    def __getitem__(self, name: str) -> Any:
        return self._members[name]


class AttributeSource(NamedTuple):
    """Where an attribute's values are."""

    buffer: Buffer
    dtype: str  # as NumPy names it
    width: int
    normalized: bool
    offset: int
    stride: int
    divisor: int


def _attribute_sources(buffer: Buffer, layout: str, *names: str) -> dict[str, AttributeSource]:
    """The attributes that one of moderngl's formats describes, such as "3f 12x 4f1/i"."""
    fields, _, rate = layout.partition("/")
    divisor = {"": 0, "v": 0, "i": 1, "r": 2**30}[rate]
    found, stride = [], 0
    for count, kind, size in _FORMAT.findall(fields):
        width = int(count or 1)
        if kind == "x":  # padding
            stride += width * int(size or 1)
            continue
        size = int(size or 4)
        normalized = kind == "f" and size == 1  # moderngl's "f1" is a byte read as a fraction.
        found.append(("u1" if normalized else f"{kind}{size}", width, normalized, stride))
        stride += width * size
    return {
        name: AttributeSource(buffer, dtype, width, normalized, offset, stride, divisor)
        for name, (dtype, width, normalized, offset) in zip(names, found, strict=True)
    }


class RecordingView(View):
    """The page sets the uniforms that follow the eye, so one place serves every frame.

    It has one pixel to the radian, so the distances at which detail falls need only be multiplied
    by the page's own number.
    """

    replayed = True

    def __init__(self, camera: Camera) -> None:
        viewport = 0, 0, *SIZE
        super().__init__(camera.view(viewport).view, np.eye(4), viewport, 1, subject=camera.subject)


class RecordedCall(NamedTuple):
    """A draw or a clear, with all the state that it depends on."""

    settings: dict[str, Any]  # as replay.js reads them
    framebuffer: "Framebuffer"
    program: Program | None = None
    uniforms: dict[str, list[float]] = {}  # noqa: RUF012
    textures: dict[int, RecordedTexture] = {}  # noqa: RUF012
    attributes: dict[str, tuple[AttributeSource, bytes]] = {}  # noqa: RUF012
    indices: bytes | None = None


@dataclass(eq=False, slots=True)
class Framebuffer(Resource):
    ctx: "Recorder"
    colour: RecordedTexture | None
    depths: RecordedTexture | Renderbuffer | None
    viewport: Any = None  # The page fills each framebuffer whole.
    scissor: Any = None
    color_mask: tuple[bool, ...] = (True,) * 4
    depth_mask: bool = True

    @property
    def size(self) -> tuple[int, ...]:
        return next(each.size for each in (self.colour, self.depths) if each)

    def masks(self) -> dict[str, Any]:
        return {"colourMask": self.color_mask, "depthMask": self.depth_mask}

    def use(self) -> None:
        self.ctx.fbo = self

    def clear(
        self, red: float = 0, green: float = 0, blue: float = 0, alpha: float = 0, viewport: Any = 0
    ) -> None:
        self.ctx.calls.append(
            RecordedCall({"clear": (red, green, blue, alpha)} | self.masks(), self)
        )


@dataclass(eq=False, slots=True)
class VertexArray(Resource):
    ctx: "Recorder"
    program: Program
    attributes: dict[str, AttributeSource]
    index_buffer: Buffer | None
    vertices: int = -1

    def bind(self, name: str, _: str, buffer: Buffer, layout: str, **place: int) -> None:
        (source,) = _attribute_sources(buffer, layout, name).values()
        self.attributes[name] = source._replace(normalized=False, **place)  # type: ignore[arg-type]

    def render(
        self, mode: int = moderngl.TRIANGLES, vertices: int = -1, first: int = 0, instances: int = 1
    ) -> None:
        ctx = self.ctx
        count = self._count() if vertices < 0 else vertices
        settings = {"mode": mode, "first": first, "count": count, "instances": instances}
        blend = ctx.blend_func if len(ctx.blend_func) == 4 else ctx.blend_func * 2
        ctx.calls.append(self._call(settings | {"flags": ctx.flags, "blend": blend}))

    def _count(self) -> int:
        if self.vertices >= 0:
            return self.vertices
        if self.index_buffer:
            return self.index_buffer.size // 4
        return min(a.buffer.size // a.stride for a in self.attributes.values() if not a.divisor)

    def _call(self, settings: dict[str, Any]) -> RecordedCall:
        ctx, program = self.ctx, self.program
        units = (int(program.values.get(name, [0])[0]) for name in program.samplers)
        return RecordedCall(
            settings | ctx.fbo.masks(),
            ctx.fbo,
            program,
            dict(program.values),
            {unit: ctx.units[unit] for unit in units if unit in ctx.units},
            {name: (each, each.buffer.data) for name, each in self.attributes.items()},
            self.index_buffer.data if self.index_buffer else None,
        )


@dataclass(eq=False, slots=True)
class Recorder:
    """Has as much of moderngl's Context as the renderer uses. It needs no OpenGL."""

    calls: list[RecordedCall] = field(default_factory=list)
    units: dict[int, RecordedTexture] = field(default_factory=dict)
    fbo: Any = None
    flags: int = 0
    blend_func: tuple[int, ...] = moderngl.SRC_ALPHA, moderngl.ONE_MINUS_SRC_ALPHA

    ONE = moderngl.ONE
    ONE_MINUS_SRC_ALPHA = moderngl.ONE_MINUS_SRC_ALPHA
    max_samples = 0

    @property
    def info(self) -> dict[str, Any]:
        sizes = dict.fromkeys(("GL_MAX_TEXTURE_SIZE", "GL_MAX_RENDERBUFFER_SIZE"), _LARGEST)
        return sizes | {"GL_MAX_VIEWPORT_DIMS": (_LARGEST,) * 2, "GL_RENDERER": "WebGL"}

    def take(self) -> list[RecordedCall]:
        """The calls since it was last asked."""
        calls, self.calls = self.calls, []
        return calls

    def enable_only(self, flags: int) -> None:
        self.flags = flags

    def enable(self, flags: int) -> None:
        self.flags |= flags

    def disable(self, flags: int) -> None:
        self.flags &= ~flags

    def buffer(self, data: Any = None, reserve: int = 0, dynamic: bool = False) -> Buffer:
        return Buffer(bytes(reserve) if data is None else _as_bytes(data))

    def texture(
        self, size: Any, components: int, data: Any = None, dtype: str = "f1"
    ) -> RecordedTexture:
        data = None if data is None else _as_bytes(data)
        return RecordedTexture(tuple(size), components, data, dtype, self.units)

    texture3d = texture

    def depth_texture(self, size: Any) -> RecordedTexture:
        return self.texture(size, 1, dtype="depth")

    def renderbuffer(self, size: Any, components: int) -> Renderbuffer:
        return Renderbuffer(size)

    def depth_renderbuffer(self, size: Any, samples: int = 0) -> Renderbuffer:
        return Renderbuffer(size)

    def framebuffer(self, colours: list[Any], depths: Any = None) -> Framebuffer:
        # No shader can read a renderbuffer's colours, and WebGL takes depths alone.
        colour = colours[0] if isinstance(colours[0], RecordedTexture) else None
        for attachment in colour, depths:
            if isinstance(attachment, RecordedTexture):
                attachment.drawn_into = True
        return Framebuffer(self, colour, depths)

    def program(self, **sources: str) -> Program:
        return Program(sources)

    def vertex_array(
        self, program: Program, content: Any, index_buffer: Any = None, skip_errors: bool = False
    ) -> VertexArray:
        attributes: dict[str, AttributeSource] = {}
        for buffer, layout, *names in content:
            attributes |= _attribute_sources(buffer, layout, *names)
        return VertexArray(self, program, attributes, index_buffer)
