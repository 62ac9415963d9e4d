"""Loading the programs in shaders/, and owning OpenGL objects."""

import re
from collections.abc import Callable, Hashable
from typing import Any, Protocol, TypeVar

import moderngl
import numpy as np

from orndroids.base.files import SHADERS
from orndroids.render.gl.context import driver_errors

# Blending that also adds up coverage, so that a picture which starts clear ends premultiplied.
OVER: Any = (
    moderngl.SRC_ALPHA,
    moderngl.ONE_MINUS_SRC_ALPHA,
    moderngl.ONE,
    moderngl.ONE_MINUS_SRC_ALPHA,
)


class _Releasable(Protocol):
    def release(self) -> None: ...


_Owned = TypeVar("_Owned", bound=_Releasable)
_Made = TypeVar("_Made")


class GLResources:
    """Holds OpenGL objects, which nothing but `release` frees."""

    def __init__(self, ctx: moderngl.Context) -> None:
        self.ctx = ctx
        self._owned: list[_Releasable] = []
        self._made: dict[Hashable, Any] = {}

    def own(self, thing: _Owned) -> _Owned:
        """Keep `thing` until `release`."""
        self._owned.append(thing)
        return thing

    def free(self, thing: _Releasable) -> None:
        """Release one thing that it owns, ahead of the rest."""
        self._owned.remove(thing)
        thing.release()

    def once(self, make: Callable[..., _Made], *arguments: Hashable, **named: Hashable) -> _Made:
        """What `make` gives for these arguments. It is called only the first time."""
        key = make, arguments, *named.items()
        if key not in self._made:
            self._made[key] = make(*arguments, **named)
        return self._made[key]

    def program(self, *files: str, **defined: int) -> moderngl.Program:
        """The named .vert and .frag files, with some constants `defined`. They are linked once."""
        return self.once(self._link, *files, **defined)

    def _link(self, *files: str, **defined: int) -> moderngl.Program:
        stages = {"vert": "vertex_shader", "frag": "fragment_shader"}
        head = "".join(f"\n#define {name} {value}" for name, value in defined.items()) + "\n"
        sources: dict[str, Any] = {}
        for file in files:
            stage = stages[file.rpartition(".")[2]]
            sources[stage] = shader_source(file).replace("\n", head, 1)  # after its #version
        with driver_errors():
            return self.own(self.ctx.program(**sources))

    def bare_array(self, *files: str, **defined: int) -> moderngl.VertexArray:
        """A vertex array with no buffers yet, for the program of these files."""
        return self.own(self.ctx.vertex_array(self.program(*files, **defined), []))

    def mesh_array(
        self, program: moderngl.Program, vertices: np.ndarray, triangles: np.ndarray, *layout: str
    ) -> moderngl.VertexArray:
        """A vertex array of triangles. `layout` is a moderngl format and its attributes' names."""
        content = [(self.own(self.ctx.buffer(vertices)), *layout)]
        indices = self.own(self.ctx.buffer(triangles))
        return self.own(self.ctx.vertex_array(program, content, indices))

    def whole_picture(self, fragment_file: str, **defined: int) -> moderngl.VertexArray:
        """A triangle that runs a fragment shader over the whole viewport."""
        array = self.bare_array("common/cover.vert", fragment_file, **defined)
        array.vertices = 3
        return array

    def release(self) -> None:
        """Free everything held."""
        self._made.clear()
        while self._owned:
            self._owned.pop().release()


def shader_source(file: str) -> str:
    """The text of a file in shaders/, with each #include replaced by the file that it names."""
    text = (SHADERS / file).read_text(encoding="ascii")  # Some drivers refuse anything else.
    return re.sub(
        r'^#include "(.+)"$', lambda line: shader_source(line[1]), text, flags=re.MULTILINE
    )


def set_uniforms(program: moderngl.Program, **values: Any) -> None:
    """Set those of `values` that the program has and that have changed.

    The rest are ignored, since a driver may drop any uniform that a shader does not use.
    """
    if program.extra is None:  # moderngl's slot for a user's data
        names = [name for name in program if isinstance(program[name], moderngl.Uniform)]
        program.extra = {name: program[name] for name in names}, {}
    uniforms, last_values = program.extra
    for name, uniform in uniforms.items():
        value = values.get(name)
        if value is None:
            continue
        if isinstance(value, np.ndarray):
            value = value.astype("f4").tobytes()
            if value != last_values.get(name):
                uniform.write(value)
        elif value != last_values.get(name):
            uniform.value = value
        last_values[name] = value
