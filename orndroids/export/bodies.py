"""The Orns' bodies as 3D tools take them, each 1 long and facing +x, and which each Orn has."""

import io
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from orndroids.base.colours import srgb, to_linear
from orndroids.base.columns import WING_FOLD
from orndroids.base.frame import STANDING_SHARE, Floats, Frame, Stage
from orndroids.base.look import Shape
from orndroids.base.orientation import from_heading
from orndroids.formats.meshes.asset import Asset, unit_normals
from orndroids.formats.meshes.body import Body, phases
from orndroids.formats.meshes.simplify import mean_colour
from orndroids.render.camera.view import are_people
from orndroids.render.gl.meshes import FEET
from orndroids.render.orns.body_models import BodyModel, BodyModelLoader
from orndroids.render.orns.colours import NumberScale, orn_colours
from orndroids.render.orns.instances import STRIDES
from orndroids.render.orns.shapes import orn_mesh, standing_bird
from orndroids.render.rows import (
    BIRDS,
    clearances,
    drawn_lengths,
    drawn_scales,
    individual,
    rows_among,
)
from orndroids.render.themes import THEMES

Colour = tuple[float, ...]  # in linear light
_WHITE = 1.0, 1.0, 1.0

_SKIN, _TROUSERS = "#c89878", "#2c2c34"

POSES = 12  # of a body model's moving clip, or of a person's stride
_BEAK_GROWTH = 0.2  # in body lengths, as at a cruising speed
_BRIGHTNESS = np.array([0.2126, 0.7152, 0.0722])

# For each Orn: an index into the bodies, packed RGBA bytes, its size, how far through its clip it
# is from 0 to 1, and how much of that clip shows rather than its pose at rest.
LOOK = np.dtype(
    [("body", "i4"), ("colour", "u4"), ("length", "f4"), ("phase", "f4"), ("moving", "f4")]
)


@dataclass(frozen=True, eq=False)
class Surface:
    """Triangles of one material, whose colour is multiplied by `shades` and by `texture`."""

    points: Floats  # (P, V, 3): the first pose is at rest, and any others are a loop of movement
    normals: Floats  # (P, V, 3)
    triangles: NDArray[np.uint32]  # (T, 3)
    colour: Colour = _WHITE
    tint: float = 0.0  # how much of its Orn's colour it takes instead
    shades: Floats | None = None  # (V, 3), in linear light
    uv: Floats | None = None  # (V, 2), from the top left
    texture: NDArray[np.uint8] | None = None  # (H, W, 4), in sRGB; alpha under 128 is a hole
    two_sided: bool = False

    @cached_property
    def has_holes(self) -> bool:
        return self.texture is not None and bool(self.texture[..., 3].min() < 128)

    @cached_property
    def plain(self) -> "Surface":
        """The same, all of one colour."""
        return replace(self, shades=None, uv=None, texture=None)

    def painted(self, packed: int) -> Colour:
        """Its material's colour on an Orn whose own is given as packed RGBA bytes."""
        return _mixed(self.colour, int(packed), self.tint)

    def png(self) -> bytes:
        """The texture as a file's bytes."""
        assert self.texture is not None
        file = io.BytesIO()
        Image.fromarray(self.texture).save(file, "PNG")
        return file.getvalue()


class NamedBody(NamedTuple):
    name: str
    surfaces: list[Surface]


class BodyCatalogue:
    """Makes each body when an Orn first needs it. Standing and flying are separate bodies."""

    def __init__(self) -> None:
        self.made: list[NamedBody] = []
        self._numbers: dict[object, int] = {}
        self._scale, self._loader = NumberScale(), BodyModelLoader()
        self._walked: tuple[Frame, NDArray] | None = None  # the last frame, and its strides' phases

    def looks(self, frame: Frame) -> NDArray:
        """(N,) a `LOOK` for each Orn."""
        stage, looks = frame.stage, np.zeros(len(frame.id), LOOK)
        speed = np.linalg.norm(frame.velocity, axis=1)
        self._scale.follow(frame)
        looks["colour"] = orn_colours(frame, self._scale)
        looks["length"] = drawn_lengths(frame)
        if (people := are_people(frame)).any():
            looks["phase"][people] = self._strides(frame, speed / looks["length"])[people]
            top_speeds = np.take([tribe.max_speed or 1 for tribe in stage.tribes], frame.tribe)
            looks["moving"][people] = (8 * speed / top_speeds).clip(max=1)[people]
        folded = individual(frame, WING_FOLD.name, np.zeros_like(speed)) > 0.5
        body_models = {tribe: each for each in self._loader.load(stage) for tribe in each.tribes}
        kinds = 2 * frame.tribe.astype(int) + folded
        for kind in np.unique(kinds).tolist():
            rows = np.flatnonzero(kinds == kind)
            tribe, wings_folded = divmod(kind, 2)
            body_model = body_models.get(tribe)
            if body_model is None:
                looks["body"][rows] = self._shape_number(stage, tribe, bool(wings_folded))
                continue
            looks["body"][rows] = self._file_number(frame, tribe, body_model, bool(wings_folded))
            if len(body_model.body.moving.vertices) > 1:
                looks["phase"][rows] = phases(frame, rows, body_model.body, body_model.settings)
                looks["moving"][rows] = (speed[rows] / looks["length"][rows] / 0.3).clip(max=1)
        return looks

    def _strides(self, frame: Frame, heights_per_second: NDArray) -> NDArray:
        """(N,) how far through a stride each would be as a person, by the ground it has covered."""
        turns = frame.id * 0.618034  # Each starts out of step with the rest.
        if self._walked:
            last, before = self._walked
            rows = rows_among(frame.id, last.id)
            gained = heights_per_second * (frame.time - last.time) / STRIDES["person"]
            turns = np.where(last.id[rows] == frame.id, before[rows] + gained, turns)
        self._walked = frame, turns
        return turns % 1

    def _shape_number(self, stage: Stage, tribe: int, folded: bool) -> int:
        """The index in `made` of a tribe's built-in shape."""
        shape = stage.tribes[tribe].shape or stage.look.shape
        if shape in STRIDES:
            standing = folded or stage.plane == "xz" or shape == "person"
        else:
            standing = folded and shape in BIRDS
        lift = _lift(stage, tribe, 0.5 if shape == "person" else FEET) if standing else 0.0
        key = shape, standing, round(lift, 2)
        if key not in self._numbers:
            self._add(key, shape, _built_in(shape, standing, stage), lift)
        return self._numbers[key]

    def _file_number(self, frame: Frame, tribe: int, body_model: BodyModel, folded: bool) -> int:
        """The index in `made` of a tribe's body model."""
        body, tint = body_model.body, body_model.tint(frame)
        standing = folded or frame.stage.plane == "xz"
        key = body, tint, standing
        if key not in self._numbers:
            lift = _lift(frame.stage, tribe, body.half_size[1]) if standing else 0.0
            name = Path(str(body_model.settings.model)).stem
            self._add(key, name, [_from_file(body, tint)], lift)
        return self._numbers[key]

    def _add(self, key: object, name: str, surfaces: list[Surface], lift: float) -> None:
        self._numbers[key] = len(self.made)
        self.made.append(NamedBody(name, [_placed(each, lift) for each in surfaces]))


def with_people_upright(frame: Frame) -> Frame:
    """The frame with orientations in which people neither bank nor tilt."""
    people = are_people(frame)
    if not people.any():
        return frame
    upright = from_heading(frame.heading * (1, 0, 1), "none")
    return replace(frame, orientation=np.where(people[:, None], upright, frame.orientation))


def file_surface(mesh: Asset | Body, points: NDArray, normals: NDArray) -> Surface:
    """A mesh from a user's file, in its own colours and in some poses."""
    shades = to_linear(mesh.colours.astype(float)).astype("f4")
    return Surface(
        points,
        normals,
        mesh.faces,
        shades=None if (mesh.colours == 1).all() else shades,
        uv=None if mesh.texture is None else mesh.uv,
        texture=mesh.texture,
        two_sided=bool(np.any(mesh.two_sided)),
    )


@lru_cache(maxsize=4096)
def _mixed(own: Colour, packed: int, tint: float) -> Colour:
    orn = to_linear(np.array([packed], np.uint32).view(np.uint8)[:3] / 255)
    return tuple((tint * orn + np.multiply(own, 1 - tint)).round(5).tolist())


def _lift(stage: Stage, tribe: int, feet: float) -> float:
    """How far to raise a standing body whose feet are so far under its centre, in its lengths."""
    if stage.plane == "xz":
        return feet
    height = STANDING_SHARE + clearances(stage)[tribe] / stage.tribes[tribe].length
    return feet - height / drawn_scales(stage)[tribe]


def _placed(surface: Surface, lift: float) -> Surface:
    """A surface raised by `lift`, and turned from the renderer's +z to face +x, the heading."""
    points, normals = (each[..., ::-1] * (1, 1, -1) for each in (surface.points, surface.normals))
    points[..., 1] += lift
    return replace(surface, points=points.astype("f4"), normals=unit_normals(normals))


def _built_in(shape: Shape, standing: bool, stage: Stage) -> list[Surface]:
    """The parts in the Orn's colour, those that are white, and the beak."""
    mesh = standing_bird(shape)[1] if standing and shape in BIRDS else orn_mesh(shape)
    points, normals, finish = np.hsplit(mesh.vertices.copy(), 3)
    shade, beak, reach = finish.T
    if shape == "arrow" or shape in BIRDS:
        points[:, 2] += _BEAK_GROWTH * reach
    poses = _walking(points, reach) if shape == "person" else points[None]
    normals = np.broadcast_to(normals, poses.shape)
    beaks = beak[mesh.triangles].mean(axis=1) > 0.5
    whites = shade[mesh.triangles].mean(axis=1) > 1.4
    shown = np.ones(len(mesh.triangles), bool)
    if standing:  # An insect's wings are put away.
        shown = (reach[mesh.triangles] >= 0).all(axis=1)
    parts = {
        (1.0, "#ffffff"): ~beaks & ~whites,
        (0.0, "#f3f3f3"): ~beaks & whites,
        (0.0, THEMES[stage.look.theme].beak): beaks,
    }
    if shape == "person":  # Its dark parts are apart, since a changing colour hides shades.
        dark = shade[mesh.triangles].mean(axis=1) < 0.3
        parts = {(1.0, "#ffffff"): ~beaks & ~dark, (0.0, _TROUSERS): dark, (0.0, _SKIN): beaks}
    surfaces = []
    for (tint, colour), chosen in parts.items():
        used, corners = np.unique(mesh.triangles[chosen & shown], return_inverse=True)
        if len(used):
            triangles = corners.reshape(-1, 3).astype("u4")
            shades = shade[used, None].clip(max=1).repeat(3, 1) if tint else None
            paint = tuple(to_linear(srgb(colour)))
            surfaces.append(
                Surface(poses[:, used], normals[:, used], triangles, paint, tint, shades)
            )
    return surfaces


def _walking(points: NDArray, reach: NDArray) -> NDArray:
    """(1 + POSES, V, 3) a person at rest and through a stride, as in shaders/orns/body.vert."""
    beat = np.arange(POSES)[:, None] * 2 * np.pi / POSES
    arm = abs(points[:, 0]) > 0.092
    phase = beat + np.pi * (arm != (points[:, 0] > 0))
    lift = np.cos(phase).clip(min=0) * ~arm
    rise = 0.3 * reach * lift - 0.13 * (1 - reach) * np.sin(beat) ** 2
    swing = reach * (np.sin(phase) + 1.6 * (1 - reach) * lift)
    return np.concatenate([points[None], points + 0.2 * np.stack([0 * rise, rise, swing], axis=-1)])


def _from_file(body: Body, tint: float) -> Surface:
    """A body model at rest and in the poses of its moving clip, if it has one."""
    poses = np.arange(POSES if len(body.moving.vertices) > 1 else 0) / POSES
    turning = replace(body.moving, vertices=body.moving.normals)
    points = np.stack([body.resting.vertices[0], *map(body.moving.at, poses)])
    normals = np.stack([body.resting.normals[0], *map(turning.at, poses)])
    surface = replace(file_surface(body, points, normals), tint=tint)
    mean = to_linear(mean_colour(body))
    if tint and body.texture is not None:
        texture = body.texture.copy()
        texture[..., :3] = 255 * _faded(to_linear(texture[..., :3] / 255), mean, tint) ** (1 / 2.2)
        surface = replace(surface, texture=texture)
    if tint and surface.shades is not None:
        surface = replace(surface, shades=_faded(surface.shades, mean, tint))
    return surface


def _faded(light: NDArray, mean: NDArray, tint: float) -> NDArray:
    """A body's colours, faded by `tint` to grey markings that the Orn's colour then multiplies."""
    markings = ((light @ _BRIGHTNESS + 0.02) / (mean @ _BRIGHTNESS + 0.02)).clip(max=1) ** 2
    return light + tint * (markings[..., None] - light)
