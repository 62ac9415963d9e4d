"""Drawing the Orns that have users' models for bodies."""

from collections.abc import Callable
from typing import Any

import moderngl
import numpy as np

from orndroids.models import Body
from orndroids.render.instances import SHAPES, Instances
from orndroids.render.model_meshes import ModelLevels, ModelMesh
from orndroids.render.resources import GLResources, set_uniforms

# A mesh, how many instances of it are posed, and the uniforms to draw them with.
Posed = list[tuple[ModelMesh, int, dict[str, Any]]]
# Runs the level-of-detail pass over the Orns in view, into a buffer. Returns how many it wrote.
Capture = Callable[[moderngl.VertexArray, moderngl.Buffer], int]


class ModelPass(GLResources):
    """The part of a `BodyPass` that only scenes with models need."""

    def __init__(
        self, instances: Instances, seen: moderngl.Buffer, layout: tuple[Any, ...], cheap: bool
    ) -> None:
        super().__init__(instances.ctx)
        self._instances, self._layout = instances, layout
        self._detail_pixels = 2.5 if cheap else 1.0  # How large a detail may be and still be lost.
        lod = self.program("lod.vert", "lod.geom", varyings=layout[1:], MODELS=1)
        self._lod = instances.vertex_array(lod, seen)
        self._uploaded: dict[Body, ModelLevels] = {}

    def prepare(self, uniforms: dict[str, Any], full_detail: bool) -> None:
        """Take a view's uniforms, and keep on the GPU just the bodies that are in use."""
        self._uniforms, self._full_detail = uniforms, full_detail
        set_uniforms(self._lod.program, **uniforms)
        bodies = {model.body for model in self._instances.models}
        for body in self._uploaded.keys() - bodies:
            self._uploaded.pop(body).release()
        for body in bodies - self._uploaded.keys():
            self._uploaded[body] = ModelLevels(self.ctx, body, self._layout)

    def pose(self, capture: Capture) -> Posed:
        """Make instances of the Orns in view, each at the level that its distance calls for."""
        posed: Posed = []
        frame = self._instances.frame
        assert frame
        for number, model in enumerate(self._instances.models, len(SHAPES)):
            uploaded = self._uploaded[model.body]
            levels = uploaded.levels[: 1 if self._full_detail else None]
            own = {"u_tint": model.tint(frame), "u_mean": uploaded.mean_light}
            details = np.array([count for count, _ in levels]) * self._detail_pixels
            starts = [*(self._uniforms["u_pixels_per_radian"] / details), 1e30]
            for level, (_, mesh) in enumerate(levels):
                set_uniforms(
                    self._lod.program,
                    u_shape=number,
                    u_range=(starts[level], starts[level + 1]),
                    u_resting_seconds=model.body.resting.seconds,
                )
                if count := capture(self._lod, mesh.posed):
                    posed.append((mesh, count, self._uniforms | own))
        return posed

    def draw(self, posed: Posed) -> None:
        """Draw the bodies, and then their shadows, which leaves blending on."""
        for mesh, count, uniforms in posed:
            mesh.draw(count, uniforms, shadow=False)
        self.ctx.enable(moderngl.BLEND)
        for mesh, count, uniforms in posed if self._uniforms["u_body_shadow"] else ():
            mesh.draw(count, uniforms, shadow=True)

    def release(self) -> None:
        while self._uploaded:
            self._uploaded.popitem()[1].release()
        super().release()
