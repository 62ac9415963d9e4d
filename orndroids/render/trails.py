"""Fading ribbons behind the Orns."""

from typing import Any

import moderngl
import numpy as np

from orndroids.core.frame import Frame
from orndroids.render.instances import Instances
from orndroids.render.resources import GLResources, set_uniforms

MAX_TRAILS = 1024  # More than this is only a blur, so a larger flock's first Orns stand for it.
MAX_FLOCK = 8192  # In a larger one still, so few trails would be lost among the bodies.
_MARKS = 32  # as in shaders/trail.vert
_FEW = 20


class Trails(GLResources):
    """Keeps a few marks of where each Orn has been, newest first."""

    def __init__(self, ctx: moderngl.Context, instances: Instances) -> None:
        super().__init__(ctx)
        self._instances = instances
        self._ribbon = instances.vertex_array(self.program("trail.vert", "trail.frag"))
        self._texture = self.own(ctx.texture((MAX_TRAILS, _MARKS), 3, dtype="f4"))
        self._texture.filter = moderngl.NEAREST, moderngl.NEAREST
        self._marks = np.zeros((_MARKS, MAX_TRAILS, 3), np.float32)
        self._times = np.zeros(_MARKS)
        self._count = 0
        self._used = _MARKS

    def record(self, frame: Frame) -> None:
        """Note a frame that has just been uploaded."""
        lifetime, instances = frame.stage.look.trails, self._instances
        count = min(instances.count, MAX_TRAILS) if lifetime and instances.count <= MAX_FLOCK else 0
        rows = np.arange(count) if instances.rows_before is None else instances.rows_before[:count]
        fresh = instances.jumped[:count] | (rows >= self._count)
        self._count = count
        # Short trails are nearly straight, and need fewer marks. A few Orns can afford them all.
        self._used = _MARKS if count <= _FEW else int(np.clip(2 + 7 * lifetime, 5, _MARKS))
        if frame.time < self._times[0] or fresh.all():
            fresh[:], self._times[:] = True, frame.time
        # A mark is laid where the Orn last was, since it is drawn anywhere from there on.
        then = frame.time - instances.elapsed
        due = then - self._times[0] >= lifetime / (self._used - 1)
        if not count or not (due or fresh.any() or instances.rows_before is not None):
            return
        self._marks[:, :count] = self._marks[:, rows.clip(max=MAX_TRAILS - 1)]
        if due:
            self._marks[1:], self._times[1:] = self._marks[:-1], self._times[:-1]
            self._marks[0, :count] = instances.column("position_before")[:count]
            self._times[0] = then
        self._marks[:, np.flatnonzero(fresh)] = frame.position[:count][fresh]
        self._texture.write(self._marks[:, :count].tobytes(), (0, 0, count, _MARKS))

    def draw(self, time: float, lifetime: float, uniforms: dict[str, Any]) -> None:
        """Draw the trails as they are at `time`."""
        if not self._count:
            return
        self._texture.use(0)
        set_uniforms(self._ribbon.program, **uniforms, u_ages=(time - self._times) / lifetime)
        self.ctx.fbo.depth_mask = False
        self._ribbon.render(moderngl.TRIANGLE_STRIP, 2 * self._used + 2, instances=self._count)
        self.ctx.fbo.depth_mask = True
