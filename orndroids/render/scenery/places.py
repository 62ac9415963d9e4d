"""Places: outlines on the floor of a flat world, or else translucent shells, and their names."""

from dataclasses import replace
from typing import Any

import moderngl
import numpy as np
from PIL import Image

from orndroids.base.colours import srgb
from orndroids.base.frame import Stage, Volume
from orndroids.base.orientation import rotate
from orndroids.base.text import truncate
from orndroids.render.gl.meshes import Batch, batch_row, box, cylinder, grid, sphere
from orndroids.render.gl.resources import GLResources, set_uniforms
from orndroids.render.lettering import SEMIBOLD, Font
from orndroids.render.themes import THEMES

_MOST_NAMES, _MOST_CHARACTERS = 32, 24  # More would be only clutter.
_LINE_PIXELS = 96
_LINE_HEIGHT = 1 / 19  # in widths of the world

_SHAPES = ("sphere", "box", "cylinder")  # as in shaders/scenery/place_shell.frag


class Places(GLResources):
    """Draws a stage's places. Each program is compiled when a stage first needs it."""

    def __init__(self, ctx: moderngl.Context) -> None:
        super().__init__(ctx)
        self._batches: dict[tuple[str, bool], tuple[Batch, moderngl.Program]] = {}
        self._names = self.own(_Names(ctx))
        self._stage: Stage | None = None

    def upload(self, stage: Stage) -> None:
        """Send the places, if the stage has changed."""
        if stage is self._stage or stage == self._stage:
            return
        self._stage = stage
        palette = THEMES[stage.look.theme].places
        places = [
            replace(place, colour=place.colour or palette[index % len(palette)])
            for index, place in enumerate(stage.places)
        ]
        for batch, _ in self._batches.values():
            batch.fill([])
        for shape in _SHAPES:
            rows = [_place_row(each) for each in places if _drawn_shape(each, stage.plane) == shape]
            if rows:
                self._batch(shape, flat=stage.plane != "none").fill(rows)
        self._names.upload(stage, places)

    def _batch(self, shape: str, flat: bool) -> Batch:
        if (shape, flat) not in self._batches:
            name = "place_outline" if flat else "place_shell"
            program = self.program(
                f"scenery/{name}.vert", f"scenery/{name}.frag", SHAPE=_SHAPES.index(shape)
            )
            solids = {"sphere": sphere(64), "box": box(), "cylinder": cylinder()}
            mesh = grid(1) if flat else solids[shape]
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


def _drawn_shape(place: Volume, plane: str) -> str:
    """The place's shape. In a plane a cylinder is round from above, and square from the side."""
    if place.shape == "cylinder" and plane != "none":
        return "sphere" if plane == "xz" else "box"
    return place.shape


def _place_row(place: Volume) -> list[float]:
    assert place.colour
    return batch_row(place.centre, place.half_size, place.colour, rotation=place.rotation)


class _Names(GLResources):
    """The places' names: painted on the floor of a flat world, or else standing over each place."""

    def __init__(self, ctx: moderngl.Context) -> None:
        super().__init__(ctx)
        self._textures = self.own(GLResources(ctx))
        self._names: list[tuple[moderngl.Texture, dict[str, Any]]] = []

    def upload(self, stage: Stage, places: list[Volume]) -> None:
        """Set the names of places whose colours have been chosen."""
        self._textures.release()
        self._names = []
        if not stage.look.legend or len(places) > _MOST_NAMES:
            return
        for place in places:
            image = name_picture(place.name)
            texture = self._textures.own(self.ctx.texture(image.size, 1, image.tobytes()))
            texture.repeat_x = texture.repeat_y = False
            texture.build_mipmaps()
            self._names.append((texture, _layout(stage, place, image.width / image.height)))

    def draw(self, uniforms: dict[str, Any]) -> None:
        """Draw the names."""
        if not self._names:
            return
        quad = self.once(self.bare_array, "scenery/place_name.vert", "scenery/place_name.frag")
        set_uniforms(quad.program, **uniforms)
        for texture, layout in self._names:
            texture.use(0)
            set_uniforms(quad.program, **layout)
            quad.render(moderngl.TRIANGLE_STRIP, 4)


def name_picture(name: str) -> Image.Image:
    """A name in grey levels, to be drawn in its place's colour. Emoji lose their own colours."""
    text = truncate(" ".join(name.replace("_", " ").split()), _MOST_CHARACTERS)
    font = Font(SEMIBOLD, 0.66 * _LINE_PIXELS)
    image = Image.new("RGB", (round(font.length(text)) + _LINE_PIXELS // 2, _LINE_PIXELS))
    font.draw(image, (image.width / 2, _LINE_PIXELS / 2), text, (255, 255, 255), "mm")
    return image.convert("L")


def _layout(stage: Stage, place: Volume, aspect: float) -> dict[str, Any]:
    """The uniforms of one name. On a level floor it reads from where the camera starts."""
    half_height, azimuth = stage.size * _LINE_HEIGHT / 2, np.radians(stage.look.azimuth)
    assert place.colour
    return {
        "u_centre": place.centre,
        "u_axes": rotate(place.rotation, np.diag(place.half_size)),
        "u_shape": _SHAPES.index(place.shape),
        "u_up": (-np.sin(azimuth), 0, -np.cos(azimuth)) if stage.plane == "xz" else (0, 1, 0),
        "u_half_size": (aspect * half_height, half_height),
        "u_ink": srgb(place.colour),
        "u_standing": stage.plane == "none",
    }
