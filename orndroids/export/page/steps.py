"""The renderer's calls as the page's steps, with the programs, buffers and textures they use."""

from typing import Any

import numpy as np

from orndroids.export.page.packing import UniqueList
from orndroids.export.page.recorder import Framebuffer, Program, RecordedCall, RecordedTexture
from orndroids.render import View
from orndroids.render.orns.instances import FORMATS

_PRECISE = "float", "int", "sampler2D", "sampler2DShadow", "sampler3D"
_HEAD = "#version 300 es\n" + "".join(f"precision highp {each};\n" for each in _PRECISE)

_FLOCK = {f"in_{name}" for name in FORMATS}
_IDENTITY = np.eye(4).ravel().tolist()
_TEXTURE_RATE = 280_000  # bytes a second, before compression, for a texture that keeps changing
_TEXTURE_INTERVAL = 0.1  # seconds between its versions, at least


class Steps:
    """Turns calls into steps. Each step is complete, so the page can draw any frame by itself."""

    def __init__(self, picture: Framebuffer) -> None:
        self._picture = picture
        self.assets = UniqueList()  # the bytes of buffers and textures
        self._steps, self._textures, self._targets = UniqueList(), UniqueList(), UniqueList()
        self._setup: list[int] = []
        self._painted: dict[int, int] = {}
        self._versions: dict[RecordedTexture, tuple[float, int]] = {}
        self._programs: dict[Program, int] = {}
        self.sources = UniqueList()

    def tables(self) -> dict[str, Any]:
        """All that the steps refer to, but for programs and assets."""
        tables = {"steps": self._steps, "textures": self._textures, "targets": self._targets}
        return {"setup": self._setup} | {name: table.entries for name, table in tables.items()}

    def add(
        self, calls: list[RecordedCall], view: View, time: float
    ) -> tuple[list[int], dict[str, list[float]]]:
        """A frame's steps, and the uniforms that they share."""
        self._view, self._time = view, time
        script = []
        shared: dict[str, list[float]] = {}
        for call in calls:
            if call.framebuffer.released:  # It painted a texture once and for all.
                self._setup.append(self._steps.add(self._step(call, None)))
            else:
                script.append(self._steps.add(self._step(call, shared)))
        return script, shared

    def start_shot(self) -> None:
        """Let every texture change at once, so that none lingers from before a cut."""
        self._versions = {each: (-np.inf, index) for each, (_, index) in self._versions.items()}

    def painted_earlier(self, script: list[int], frame: int) -> dict[int, int]:
        """The targets that a frame's steps leave as they were, and the frames that drew them."""
        drawn = {self._steps.entries[step]["target"] for step in script} - {None}
        self._painted |= dict.fromkeys(drawn, frame)
        return {target: when for target, when in self._painted.items() if when != frame}

    def _step(self, call: RecordedCall, shared: dict[str, list[float]] | None) -> dict[str, Any]:
        step = call.settings | {"target": self._target(call.framebuffer)}
        if not call.program:
            return step
        if call.program not in self._programs:
            self._programs[call.program] = self.sources.add(web_sources(call.program))
        uniforms = call.uniforms
        if shared is not None and "u_matrix" in uniforms:
            uniforms = uniforms | _relative_view(uniforms["u_matrix"], self._view)
        # Scenery has an `in_colour` too, of its own.
        flock = _FLOCK if "in_position" in call.attributes else set()
        attributes = {
            name: ["flock" if name in flock else self.assets.add(data), *at[1:]]
            for name, (at, data) in call.attributes.items()
        }
        own_uniforms = uniforms
        if shared is not None:
            # A uniform's first value in a frame is shared. A step keeps only those that differ.
            for name, value in uniforms.items():
                shared.setdefault(name, value)
            own_uniforms = {
                name: value for name, value in uniforms.items() if value != shared[name]
            }
        step |= {
            "program": self._programs[call.program],
            "uniforms": own_uniforms,
            "textures": {unit: self._texture(each) for unit, each in call.textures.items()},
            "attributes": attributes,
        }
        if call.indices is not None:
            # The page has the Orns in an order of its own, and picks those that have bodies.
            points = "in_position" in attributes and "u_range" not in uniforms
            step["indices"] = "flock" if points else self.assets.add(call.indices)
        return step

    def _target(self, framebuffer: Framebuffer) -> int | None:
        if framebuffer is self._picture:
            return None
        colour, depths = framebuffer.colour, framebuffer.depths
        texture = colour or depths
        assert isinstance(texture, RecordedTexture)
        entry = {"texture": self._texture(texture), "depths": bool(colour and depths)}
        return self._targets.add(entry)

    def _texture(self, texture: RecordedTexture) -> int:
        """A size of None is the canvas's. A texture with no data and no number is the trails'."""
        due, index = self._versions.get(texture, (-np.inf, 0))
        if self._time < due:
            return index
        entry = {
            "size": None if texture.size == self._picture.size else texture.size,
            "components": texture.components,
            "dtype": texture.dtype,
            "filter": texture.filter,
            "repeat": (texture.repeat_x, texture.repeat_y, texture.repeat_z),
        }
        if texture.drawn_into:
            entry["number"] = [*self._versions, texture].index(texture)
        elif texture.data:
            entry["data"] = self.assets.add(texture.data)
        wait = max(len(texture.data or b"") / _TEXTURE_RATE, _TEXTURE_INTERVAL) - 1e-6
        latest = self._textures.add(entry)
        if latest != index or texture not in self._versions:
            self._versions[texture] = self._time + wait, latest
        return latest


def web_sources(program: Program) -> tuple[str, str]:
    """A program's vertex and fragment shaders, under the first lines that GLSL ES asks for."""
    _, vertex = program.sources["vertex_shader"].split("\n", 1)
    _, fragment = program.sources["fragment_shader"].split("\n", 1)
    return _HEAD + vertex, _HEAD + fragment


def _relative_view(matrix: list[float], view: View) -> dict[str, list[float]]:
    """What a call does to the world, and so to the eye, before the view: nothing, or a mirror."""
    if matrix == view.matrix.astype("f4").ravel().tolist():
        return dict.fromkeys(("u_matrix", "u_eye"), _IDENTITY)
    world = np.reshape(matrix, (4, 4)) @ np.linalg.inv(view.matrix)
    both = {"u_matrix": world, "u_eye": np.linalg.inv(world)}
    return {name: each.round(5).ravel().tolist() for name, each in both.items()}
