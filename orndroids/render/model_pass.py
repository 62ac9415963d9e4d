"""Drawing the Orns that have users' models for bodies."""

from collections.abc import Iterator
from typing import Any

import moderngl

from orndroids.models import Body
from orndroids.models.simplify import mean_colour
from orndroids.render.individuals import SHAPES
from orndroids.render.instances import Instances
from orndroids.render.model_meshes import Level, ModelMeshes, ModelPrograms
from orndroids.render.resources import GLResources
from orndroids.render.rows import Rows
from orndroids.render.selection import Selection, Span

_WHOLE = 128  # pixels long, from which a body is never simplified
_COARSER_SHADOWS = 3
_HIGHEST_SHADOW = 5  # lengths above the ground: model_shadow.vert has faded it out by then


class ModelPass(GLResources):
    """The part of a `BodyPass` that only scenes with models need."""

    def __init__(self, instances: Instances, cheap: bool) -> None:
        super().__init__(instances.ctx)
        self._instances = instances
        # In pixels: the largest detail that may be lost, and the smallest body with a sharp shadow.
        self._detail, self._smallest_shadow = (4.0, 40.0) if cheap else (1.0, 6.0)
        self._programs = self.own(ModelPrograms(self.ctx))
        self._uploaded: dict[Body, ModelMeshes] = {}

    def prepare(self, selection: Selection, uniforms: dict[str, Any], full_detail: bool) -> None:
        """Take a view's Orns and uniforms, and keep on the GPU just the bodies that are in use."""
        self._selection, self._full_detail = selection, full_detail
        reach = uniforms["u_pixels_per_radian"] / self._smallest_shadow
        self._uniforms = uniforms | {"u_shadow_reach": reach}
        used = {model.body for model in self._instances.models}
        for body in self._uploaded.keys() - used:
            self._uploaded.pop(body).release()
        for body in used - self._uploaded.keys():
            self._uploaded[body] = ModelMeshes(self._programs, body)

    def draw(self, span: Span, opaque: bool) -> None:
        """Draw the bodies within a span, and then their shadows, which leaves blending on."""
        for level, rows, uniforms in self._draws(False, opaque, span):
            level.draw(self._instances, rows, uniforms)
        self.ctx.enable(moderngl.BLEND)
        if self._uniforms["u_body_shadow"]:
            shadowed = 0.0, self._uniforms["u_shadow_reach"]
            for level, rows, uniforms in self._draws(True, opaque, span, shadowed):
                columns = self._instances.columns
                height = columns["position"][rows, 1] - uniforms["u_floor"]
                low = height < _HIGHEST_SHADOW * columns["build"][rows, 0]
                level.draw(self._instances, rows[low], uniforms)

    def _draws(
        self, shadows: bool, opaque: bool, *spans: Span
    ) -> Iterator[tuple[Level, Rows, dict[str, Any]]]:
        """Each Orn is drawn at the coarsest level that its size on the screen allows."""
        frame, coarser = self._instances.frame, _COARSER_SHADOWS if shadows else 1
        assert frame
        for number, model in enumerate(self._instances.models, len(SHAPES)):
            body, meshes = model.body, self._uploaded[model.body]
            levels = (meshes.shadows if shadows else meshes.bodies)[: self._full_detail or None]
            uniforms: dict[str, Any] = self._uniforms | {
                "u_tint": model.tint(frame),
                "u_mean": mean_colour(body) ** 2.2,
                "u_resting_seconds": body.resting.seconds,
            }
            sizes = (min(level.details * self._detail, _WHOLE) * coarser for level in levels[1:])
            starts = [0.0, *(uniforms["u_pixels_per_radian"] / size for size in sizes)]
            for level, start, end in zip(levels, starts, [*starts[1:], 1e30], strict=True):
                if picked := self._selection.pick(number, (*spans, (start, end)), opaque):
                    yield level, picked.rows, uniforms | picked.uniforms

    def release(self) -> None:
        while self._uploaded:
            self._uploaded.popitem()[1].release()
        super().release()
