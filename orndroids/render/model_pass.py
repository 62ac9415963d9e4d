"""Drawing the Orns that have users' models for bodies."""

from collections.abc import Callable, Iterator
from typing import Any

import moderngl

from orndroids.core.model_settings import ModelSettings
from orndroids.models import Body
from orndroids.models.simplify import mean_colour
from orndroids.render.instances import SHAPES, Instances
from orndroids.render.model_meshes import Level, ModelMeshes
from orndroids.render.resources import GLResources, set_uniforms

# A level, how many instances of it are posed, and the uniforms to draw them with.
Draw = tuple[Level, int, dict[str, Any]]
Posed = tuple[list[Draw], list[Draw]]  # bodies, and shadows
# Runs the level-of-detail pass over the Orns in view, into a buffer. Returns how many it wrote.
Capture = Callable[[moderngl.VertexArray, moderngl.Buffer], int]

_WHOLE = 128  # pixels long, from which a body is never simplified
_COARSER_SHADOWS = 3


class ModelPass(GLResources):
    """The part of a `BodyPass` that only scenes with models need."""

    def __init__(
        self, instances: Instances, seen: moderngl.Buffer, layout: tuple[Any, ...], cheap: bool
    ) -> None:
        super().__init__(instances.ctx)
        self._instances, self._layout = instances, layout
        # In pixels: the largest detail that may be lost, and the smallest body with a sharp shadow.
        self._detail, self._smallest_shadow = (4.0, 40.0) if cheap else (1.0, 6.0)
        lod = self.program("lod.vert", "lod.geom", varyings=layout[1:], MODELS=1)
        self._lod = instances.vertex_array(lod, seen)
        # Tribes that share a body under other settings need instance buffers of their own.
        self._uploaded: dict[tuple[ModelSettings, Body], ModelMeshes] = {}

    def prepare(self, uniforms: dict[str, Any], full_detail: bool) -> None:
        """Take a view's uniforms, and keep on the GPU just the bodies that are in use."""
        self._uniforms, self._full_detail = uniforms, full_detail
        set_uniforms(self._lod.program, **uniforms)
        used = {(model.settings, model.body) for model in self._instances.models}
        for key in self._uploaded.keys() - used:
            self._uploaded.pop(key).release()
        for key in used - self._uploaded.keys():
            self._uploaded[key] = ModelMeshes(self.ctx, key[1], self._layout)

    def pose(self, capture: Capture) -> Posed:
        """Make instances of the Orns in view, and of their shadows."""
        bodies: list[Draw] = []
        shadows: list[Draw] = []
        frame, program = self._instances.frame, self._lod.program
        assert frame
        for number, model in enumerate(self._instances.models, len(SHAPES)):
            body, meshes = model.body, self._uploaded[model.settings, model.body]
            own = self._uniforms | {"u_tint": model.tint(frame), "u_mean": mean_colour(body) ** 2.2}
            resting = body.resting.seconds
            set_uniforms(program, u_shape=number, u_resting_seconds=resting, u_shadow_reach=0.0)
            bodies += self._sorted_into(meshes.bodies, 1, capture, own)
            if own["u_body_shadow"]:
                reach = self._uniforms["u_pixels_per_radian"] / self._smallest_shadow
                set_uniforms(program, u_shadow_reach=reach)
                shadows += self._sorted_into(meshes.shadows, _COARSER_SHADOWS, capture, own)
        return bodies, shadows

    def _sorted_into(
        self, levels: list[Level], coarser: float, capture: Capture, uniforms: dict[str, Any]
    ) -> Iterator[Draw]:
        """Pose each Orn at the coarsest level that its size on the screen allows."""
        levels = levels[:1] if self._full_detail else levels
        sizes = (min(level.details * self._detail, _WHOLE) * coarser for level in levels[1:])
        starts = [0.0, *(uniforms["u_pixels_per_radian"] / size for size in sizes)]
        for level, start, end in zip(levels, starts, [*starts[1:], 1e30], strict=True):
            set_uniforms(self._lod.program, u_range=(start, end))
            if count := capture(self._lod, level.posed):
                yield level, count, uniforms

    def draw(self, posed: Posed) -> None:
        """Draw the bodies, and then their shadows, which leaves blending on."""
        for draws in posed:
            for level, count, uniforms in draws:
                level.draw(count, uniforms)
            self.ctx.enable(moderngl.BLEND)

    def release(self) -> None:
        while self._uploaded:
            self._uploaded.popitem()[1].release()
        super().release()
