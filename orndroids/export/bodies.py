"""The bodies of a flight, each 1 long and facing +x, and which one each Orn has."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from orndroids.core.columns import WING_FOLD
from orndroids.core.frame import Frame, Stage
from orndroids.core.look import Shape
from orndroids.export.surfaces import Surface, linear, model_surface
from orndroids.models import Body, phases
from orndroids.models.asset import unit
from orndroids.models.simplify import mean_colour
from orndroids.render.colours import orn_colours
from orndroids.render.individuals import drawn_lengths, drawn_scales, individual
from orndroids.render.meshes import orn_mesh, standing_bird
from orndroids.render.model_tribes import ModelTribes, TribeModel
from orndroids.render.number_scale import NumberScale
from orndroids.render.surfaces import FEET
from orndroids.render.themes import THEMES, srgb

POSES = 12  # of a model's moving clip
_BEAK_GROWTH = 0.2  # in body lengths, as at a cruising speed
_BRIGHTNESS = np.array([0.2126, 0.7152, 0.0722])

# For each Orn: an index into the bodies, packed RGBA bytes, its size, how far through its clip it
# is from 0 to 1, and how much of that clip shows rather than its pose at rest.
LOOK = np.dtype(
    [("body", "i4"), ("colour", "u4"), ("length", "f4"), ("phase", "f4"), ("moving", "f4")]
)


class NamedBody(NamedTuple):
    name: str
    surfaces: list[Surface]


class Bodies:
    """Makes each body when it first turns up. One that stands is another, lifted onto its feet."""

    def __init__(self) -> None:
        self.made: list[NamedBody] = []
        self._numbers: dict[object, int] = {}
        self._scale, self._models = NumberScale(), ModelTribes()

    def looks(self, frame: Frame) -> NDArray:
        """(N,) a `LOOK` for each Orn."""
        stage, looks = frame.stage, np.zeros(len(frame.id), LOOK)
        speed = np.linalg.norm(frame.velocity, axis=1)
        self._scale.follow(frame)
        looks["colour"] = orn_colours(frame, self._scale)
        looks["length"] = drawn_lengths(frame)
        folded = individual(frame, WING_FOLD.name, np.zeros_like(speed)) > 0.5
        models = {tribe: model for model in self._models.of(stage) for tribe in model.tribes}
        kinds = 2 * frame.tribe.astype(int) + folded
        for kind in np.unique(kinds).tolist():
            rows, model = np.flatnonzero(kinds == kind), models.get(kind // 2)
            looks["body"][rows] = self._number(frame, kind // 2, model, bool(kind % 2))
            if model and len(model.body.moving.vertices) > 1:
                looks["phase"][rows] = phases(frame, rows, model.body, model.settings)
                looks["moving"][rows] = (speed[rows] / looks["length"][rows] / 0.3).clip(max=1)
        return looks

    def _number(self, frame: Frame, tribe: int, model: TribeModel | None, folded: bool) -> int:
        stage = frame.stage
        shape, level = stage.tribes[tribe].shape or stage.look.shape, stage.plane == "xz"
        if model:
            key: tuple = model.body, model.tint(frame), folded or level
        else:
            key = (
                shape,
                (folded and shape == "bird")
                or (shape in ("walker", "insect") and (folded or level)),
            )
        if key not in self._numbers:
            if model:
                name, feet = Path(str(model.settings.model)).stem, model.body.half_size[1]
                surfaces = [_model(*key[:2])]
            else:
                name, feet, surfaces = shape, FEET, _built_in(shape, key[-1], stage)
            # But in a level plane, the simulation stands an Orn 0.16 of its true length up.
            lift = key[-1] * (feet - (0 if level else 0.16 / drawn_scales(stage)[tribe]))
            self.made.append(NamedBody(name, [_placed(each, lift) for each in surfaces]))
            self._numbers[key] = len(self.made) - 1
        return self._numbers[key]


def _placed(surface: Surface, lift: float) -> Surface:
    """The renderer's bodies face +z, and an orientation turns +x to the heading."""
    points, normals = (each[..., ::-1] * (1, 1, -1) for each in (surface.points, surface.normals))
    points[..., 1] += lift
    normals = unit(normals.reshape(-1, 3)).reshape(points.shape)
    return replace(surface, points=points.astype("f4"), normals=normals)


def _built_in(shape: Shape, standing: bool, stage: Stage) -> list[Surface]:
    """The parts in the Orn's colour, those that are white, and the beak."""
    mesh = standing_bird()[1] if standing and shape == "bird" else orn_mesh(shape)
    points, normals, finish = np.hsplit(mesh.vertices.copy(), 3)
    shade, beak, reach = finish.T
    points[:, 2] += _BEAK_GROWTH * reach * (shape in ("arrow", "bird"))
    beaks, whites = (
        beak[mesh.triangles].mean(axis=1) > 0.5,
        shade[mesh.triangles].mean(axis=1) > 1.4,
    )
    # A standing insect's wings are put away.
    shown = ~(standing & (reach[mesh.triangles] < 0).any(axis=1))
    parts = {
        (1.0, "#ffffff"): ~beaks & ~whites,
        (0.0, "#f3f3f3"): ~beaks & whites,
        (0.0, THEMES[stage.look.theme].beak): beaks,
    }
    surfaces = []
    for (tint, colour), chosen in parts.items():
        used, corners = np.unique(mesh.triangles[chosen & shown], return_inverse=True)
        if len(used):
            place = points[None, used], normals[None, used], corners.reshape(-1, 3).astype("u4")
            shades = shade[used, None].clip(max=1).repeat(3, 1) if tint else None
            surfaces.append(Surface(*place, tuple(linear(srgb(colour))), tint, shades))
    return surfaces


def _model(body: Body, tint: float) -> Surface:
    poses = np.arange(POSES if len(body.moving.vertices) > 1 else 0) / POSES
    turning = replace(body.moving, vertices=body.moving.normals)
    points = np.stack([body.resting.vertices[0], *map(body.moving.at, poses)])
    normals = np.stack([body.resting.normals[0], *map(turning.at, poses)])
    surface = replace(model_surface(body, points, normals), tint=tint)
    mean = linear(mean_colour(body))
    if tint and body.texture is not None:
        texture = body.texture.copy()
        texture[..., :3] = 255 * _faded(linear(texture[..., :3] / 255), mean, tint) ** (1 / 2.2)
        surface = replace(surface, texture=texture)
    if tint and surface.shades is not None:
        surface = replace(surface, shades=_faded(surface.shades, mean, tint))
    return surface


def _faded(light: NDArray, mean: NDArray, tint: float) -> NDArray:
    """A model's colours on their way to grey markings, which the Orn's colour then dyes."""
    markings = ((light @ _BRIGHTNESS + 0.02) / (mean @ _BRIGHTNESS + 0.02)).clip(max=1) ** 2
    return light + tint * (markings[..., None] - light)
