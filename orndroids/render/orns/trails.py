"""Fading ribbons behind the Orns."""

from typing import Any

import moderngl
import numpy as np

from orndroids.base.frame import Frame, Integers
from orndroids.render.gl.resources import GLResources, set_uniforms
from orndroids.render.orns.instances import Instances

_MAX_TRAILS = 1024  # More would be a blur, so only the first Orns of a larger flock have one.
_MAX_FLOCK = 8192  # In a larger one still, so few trails would be lost among the bodies.
_MARKS = 32  # as in shaders/orns/trail.vert
_FEW = 20  # So few Orns can afford every mark.


class Trails(GLResources):
    """Keeps a few marks of where each Orn has been, newest first."""

    def __init__(self, ctx: moderngl.Context, instances: Instances) -> None:
        super().__init__(ctx)
        self._instances = instances
        self._ribbon = self.bare_array("orns/trail.vert", "orns/trail.frag")
        self._texture = self.own(ctx.texture((_MAX_TRAILS, _MARKS), 3, dtype="f4"))
        self._texture.filter = moderngl.NEAREST, moderngl.NEAREST
        self._marks = np.zeros((_MARKS, _MAX_TRAILS, 3), np.float32)
        self._times = np.zeros(_MARKS)
        self._rows = np.zeros(0, np.intp)  # of the Orns that have trails
        self._ids: Integers = np.zeros(0, np.int64)
        self._used = _MARKS

    def record(self, frame: Frame) -> None:
        """Note a frame that has just been uploaded."""
        lifetime, instances = frame.stage.look.trails, self._instances
        count = 0
        if lifetime and instances.count <= _MAX_FLOCK:
            count = min(instances.count, _MAX_TRAILS)
        rows, last = instances.first(count), self._ids
        self._rows, self._ids = rows, frame.id[rows]
        if not count:
            return
        last_slots = np.searchsorted(last, self._ids).clip(max=_MAX_TRAILS - 1)
        had_no_trail = np.append(last, -1)[last_slots] != self._ids
        fresh = instances.jumped(rows) | had_no_trail
        # Short trails are nearly straight, and need fewer marks.
        self._used = _MARKS if count <= _FEW else int(np.clip(7 * lifetime, 4, _MARKS))
        if frame.time < self._times[0] or fresh.all():
            fresh[:], self._times[:] = True, frame.time
        # A mark is laid where the Orn last was, since it is drawn anywhere from there on.
        then = frame.time - instances.elapsed
        due = then - self._times[0] >= lifetime / (self._used - 1) - 1e-6  # despite rounding
        reordered = not np.array_equal(last, self._ids)
        if not (due or reordered or fresh.any()):
            return
        if reordered:
            self._marks[:, :count] = self._marks[:, last_slots]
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
        vertices = 2 * self._used + 2
        self._instances.draw_instances(self._ribbon, self._rows, moderngl.TRIANGLE_STRIP, vertices)
        self.ctx.fbo.depth_mask = True
