"""Fading ribbons behind the Orns."""

from typing import Any

import moderngl
import numpy as np

from orndroids.base.frame import Frame, Integers
from orndroids.render.gl.resources import GLResources, set_uniforms
from orndroids.render.orns.instances import Instances

MAX_TRAILS = 1024  # More than this is only a blur, so a larger flock's first Orns stand for it.
MAX_FLOCK = 8192  # In a larger one still, so few trails would be lost among the bodies.
_MARKS = 32  # as in shaders/orns/trail.vert
_FEW = 20


class Trails(GLResources):
    """Keeps a few marks of where each Orn has been, newest first."""

    def __init__(self, ctx: moderngl.Context, instances: Instances) -> None:
        super().__init__(ctx)
        self._instances = instances
        self._ribbon = self.bare_array("orns/trail.vert", "orns/trail.frag")
        self._texture = self.own(ctx.texture((MAX_TRAILS, _MARKS), 3, dtype="f4"))
        self._texture.filter = moderngl.NEAREST, moderngl.NEAREST
        self._marks = np.zeros((_MARKS, MAX_TRAILS, 3), np.float32)
        self._times = np.zeros(_MARKS)
        self._rows = np.zeros(0, np.intp)  # of the Orns that have trails
        self._ids: Integers = np.zeros(0, np.int64)
        self._used = _MARKS

    def record(self, frame: Frame) -> None:
        """Note a frame that has just been uploaded."""
        lifetime, instances = frame.stage.look.trails, self._instances
        count = min(instances.count, MAX_TRAILS) if lifetime and instances.count <= MAX_FLOCK else 0
        rows, last = instances.first(count), self._ids
        self._rows, self._ids = rows, frame.id[rows]
        if not count:
            return
        before = np.searchsorted(last, self._ids).clip(max=MAX_TRAILS - 1)
        fresh = instances.jumped(rows) | (np.append(last, -1)[before] != self._ids)
        # Short trails are nearly straight, and need fewer marks. A few Orns can afford them all.
        self._used = _MARKS if count <= _FEW else int(np.clip(2 + 7 * lifetime, 5, _MARKS))
        if frame.time < self._times[0] or fresh.all():
            fresh[:], self._times[:] = True, frame.time
        # A mark is laid where the Orn last was, since it is drawn anywhere from there on.
        then = frame.time - instances.elapsed
        due = then - self._times[0] >= lifetime / (self._used - 1)
        shifted = not np.array_equal(last, self._ids)
        if not (due or shifted or fresh.any()):
            return
        if shifted:
            self._marks[:, :count] = self._marks[:, before]
        if due:
            self._marks[1:], self._times[1:] = self._marks[:-1], self._times[:-1]
            self._marks[0, :count] = instances.columns["position_before"][rows]
            self._times[0] = then
        self._marks[:, np.flatnonzero(fresh)] = frame.position[rows[fresh]]
        self._texture.write(self._marks[:, :count].tobytes(), (0, 0, count, _MARKS))

    def draw(self, time: float, lifetime: float, uniforms: dict[str, Any]) -> None:
        """Draw the trails as they are at `time`."""
        if not len(self._rows):
            return
        self._texture.use(0)
        set_uniforms(self._ribbon.program, **uniforms, u_ages=(time - self._times) / lifetime)
        self.ctx.fbo.depth_mask = False
        strip = moderngl.TRIANGLE_STRIP, 2 * self._used + 2
        self._instances.draw_instances(self._ribbon, self._rows, *strip)
        self.ctx.fbo.depth_mask = True
