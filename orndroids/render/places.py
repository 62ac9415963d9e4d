"""Places: outlines on the floor of a flat world, or else translucent shells, and their names."""

from dataclasses import replace
from typing import Any

import moderngl

from orndroids.core.frame import Stage, Volume
from orndroids.render import meshes
from orndroids.render.batch import Batch, row
from orndroids.render.place_names import PlaceNames
from orndroids.render.resources import GLResources, set_uniforms
from orndroids.render.themes import THEMES

_SHAPES = ("sphere", "box", "cylinder")  # as in shaders/place_shell.frag


class Places(GLResources):
    """Compiles each program when a stage first needs it."""

    def __init__(self, ctx: moderngl.Context) -> None:
        super().__init__(ctx)
        self._batches: dict[tuple[str, bool], tuple[Batch, moderngl.Program]] = {}
        self._names = self.own(PlaceNames(ctx))
        self._stage: Stage | None = None

    def upload(self, stage: Stage) -> None:
        """Send the places, if the stage has changed."""
        if stage is self._stage or stage == self._stage:
            return
        self._stage, palette = stage, THEMES[stage.look.theme].places
        places = [
            replace(place, colour=place.colour or palette[index % len(palette)])
            for index, place in enumerate(stage.places)
        ]
        for batch, _ in self._batches.values():
            batch.fill([])
        for shape in _SHAPES:
            if rows := [_row(p) for p in places if outline(p, stage.plane) == shape]:
                self._batch(shape, stage.plane != "none").fill(rows)
        self._names.upload(stage, places)

    def _batch(self, shape: str, flat: bool) -> Batch:
        if (shape, flat) not in self._batches:
            name = "place_outline" if flat else "place_shell"
            program = self.program(f"{name}.vert", f"{name}.frag", SHAPE=_SHAPES.index(shape))
            meshes_by_shape = meshes.sphere(64), meshes.box(), meshes.cylinder()
            mesh = meshes.grid(1) if flat else meshes_by_shape[_SHAPES.index(shape)]
            self._batches[shape, flat] = Batch(self, mesh, program), program
        return self._batches[shape, flat][0]

    def draw(self, uniforms: dict[str, Any]) -> None:
        """Blend the places over the picture, leaving its depths as they are."""
        self.ctx.fbo.depth_mask = False
        for batch, program in self._batches.values():
            set_uniforms(program, **uniforms)
            batch.draw(program)
        self._names.draw(uniforms)
        self.ctx.fbo.depth_mask = True


def outline(place: Volume, plane: str) -> str:
    """The place's shape. In a plane a cylinder is round from above, and square from the side."""
    if place.shape == "cylinder" and plane != "none":
        return "sphere" if plane == "xz" else "box"
    return place.shape


def _row(place: Volume) -> list[float]:
    assert place.colour
    return row(place.centre, place.half_size, place.colour, rotation=place.rotation)
