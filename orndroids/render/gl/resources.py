"""Loading the programs in shaders/, and owning OpenGL objects."""

import re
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


class GLResources:
    """Holds OpenGL objects, which nothing but `release` frees."""

    def __init__(self, ctx: moderngl.Context) -> None:
        self.ctx = ctx
        self._owned: list[_Releasable] = []

    def own(self, thing: _Owned) -> _Owned:
        """Keep `thing` until `release`."""
        self._owned.append(thing)
        return thing

    def program(self, *files: str, **defined: int) -> moderngl.Program:
        """Link the named .vert and .frag files, with some constants `defined`."""
        stages = {"vert": "vertex_shader", "frag": "fragment_shader"}
        head = "".join(f"\n#define {name} {value}" for name, value in defined.items()) + "\n"
        sources: dict[str, Any] = {
            stages[file[-4:]]: _source(file).replace("\n", head, 1) for file in files
        }
        with driver_errors():
            return self.own(self.ctx.program(**sources))

    def bare_array(self, *files: str, **defined: int) -> moderngl.VertexArray:
        """A vertex array with no buffers yet, for the program of these files."""
        return self.own(self.ctx.vertex_array(self.program(*files, **defined), []))

    def whole_picture(self, fragment_file: str, **defined: int) -> moderngl.VertexArray:
        """A triangle that runs a fragment shader over the whole viewport."""
        array = self.bare_array("common/cover.vert", fragment_file, **defined)
        array.vertices = 3
        return array

    def release(self) -> None:
        """Free everything held."""
        while self._owned:
            self._owned.pop().release()


def _source(file: str) -> str:
    text = (SHADERS / file).read_text(encoding="ascii")  # Some drivers refuse anything else.
    return re.sub(r'^#include "(.+)"$', lambda line: _source(line[1]), text, flags=re.MULTILINE)


def set_uniforms(program: moderngl.Program, **values: Any) -> None:
    """Set those of `values` that the program uses. Drivers drop the others as they please."""
    if program.extra is None:  # Its uniforms, and the values that they were last given.
        members = ((name, program[name]) for name in program)
        program.extra = [pair for pair in members if isinstance(pair[1], moderngl.Uniform)], {}
    uniforms, given = program.extra
    for name, uniform in uniforms:
        if isinstance(value := values.get(name), np.ndarray):
            if (value := value.astype("f4").tobytes()) != given.get(name):
                uniform.write(value)
        elif value is None:
            continue
        elif value != given.get(name):
            uniform.value = value
        given[name] = value
