"""Captions in a room: a sign that stands on the wall ahead, among the Orns.

On the wall's own surface both eyes see it in one place, and a moving head does not distort it.
"""

import math
import time
import zlib
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import moderngl
import numpy as np

from orndroids.base.orientation import unit
from orndroids.base.prompts import Prompt
from orndroids.render import Renderer, Target, View
from orndroids.render.camera.view import Array
from orndroids.render.gl.resources import OVER, GLResources, set_uniforms
from orndroids.rooms.cube.room_transform import RoomTransform
from orndroids.rooms.person import Head
from orndroids.rooms.walls.layout import Layout, Wall
from orndroids.viewer.window.cards import TYPE_SIZE, Card, typeset

_TYPE_ANGLE = 0.05  # radians to the em
_LEAST_PIXELS = 13  # to the em, on the wall
_WIDEST, _TALLEST = 26, 14  # A card's size, in ems.
_RISE = math.tan(math.radians(12))  # The slope from the eyes to the sign's foot.
_SAME_WALL = math.cos(math.radians(25))  # Screens that face more alike than this share a sign.
_FACINGS = np.array([(0, 0, -1), (1, 0, 0), (-1, 0, 0), (0, 0, 1)])
_TURNED = math.cos(math.radians(30))  # A head so near to another facing takes the sign along.
_STEADY_SECONDS = 0.25  # Numbers that change faster cannot be read, and setting them takes time.
_THROUGH = 0.6  # The sign's opacity where something is in front of it.

SIGN_FIELDS = np.dtype([("corners", "<f8", (3, 3)), ("size", "<i8", 2)])

Sign = bytes
"""SIGN_FIELDS, and then compressed RGBA pixels. It is empty when there is nothing to say.

The corners are the upper left, upper right and lower left, in the room. Walls are sent pixels and
not text, so that their computers' fonts do not matter.
"""


class Signwriter:
    """Makes a room's sign. Without `pixels_per_metre`, it goes by the layout's windows."""

    def __init__(self, layout: Layout, pixels_per_metre: float | None = None) -> None:
        self._boards = [_board(layout, facing, pixels_per_metre) for facing in _FACINGS]
        self._facing = 0
        self._written: tuple[str, int] = "", 0
        self._sign, self._written_at = b"", -math.inf

    def sign(
        self, captions: Iterable[str], controls: Mapping[str, str], head: Head, live: bool = False
    ) -> Sign:
        """The captions, with prompts worded for `controls`. A `live` sign changes less often."""
        nearness = _FACINGS @ -head.rotation[:, 2]
        if nearness.max() > _TURNED:
            self._facing = int(nearness.argmax())
        lines = (line.worded(controls) if isinstance(line, Prompt) else line for line in captions)
        text = "\n".join(filter(None, lines)).strip()
        must_wait = live and time.monotonic() < self._written_at + _STEADY_SECONDS
        if (text, self._facing) != self._written and not must_wait:
            self._sign = self._boards[self._facing].write(text) if text else b""
            self._written, self._written_at = (text, self._facing), time.monotonic()
        return self._sign


class _Board(NamedTuple):
    """The place for a sign, in metres. One that is taller than the `headroom` is lowered."""

    foot: Array
    headroom: float
    right: Array
    up: Array
    em: float
    width: float
    em_pixels: float  # of its picture

    def write(self, text: str) -> Sign:
        card = Card(text, centred=True)
        picture = typeset(card, self.em_pixels / TYPE_SIZE, TYPE_SIZE * self.width / self.em)
        width, height = np.multiply(picture.size, self.em / self.em_pixels)
        left = self.foot - width / 2 * self.right + min(height, self.headroom) * self.up
        corners = left, left + width * self.right, left - height * self.up
        fields = np.array((corners, picture.size), SIGN_FIELDS)
        return fields.tobytes() + zlib.compress(picture.tobytes(), 1)


def _board(layout: Layout, facing: Array, pixels_per_metre: float | None) -> _Board:
    """A little above the resting eyes, for a visitor who faces one way."""
    eyes = np.array(layout.head)
    wall = max(layout.walls, key=lambda each: _suitability(each, facing))
    if dome := wall.dome:  # Low at the front, on a plane that touches it.
        rim = 90 - dome.tilt - dome.aperture / 2
        elevation = np.radians(np.clip(5, rim + 0.2 * dome.aperture, rim + 0.7 * dome.aperture))
        normal = np.array([0, -np.sin(elevation), np.cos(elevation)])
        right, up = np.array([1.0, 0, 0]), np.cross(normal, (1, 0, 0))
        eyes, distance = np.array(dome.centre), dome.radius
        half = distance * np.tan(np.radians(min(dome.aperture, 180) / 5))
        low, high = half * np.array([(-1, -1), (1, 0.15)])
    else:
        normal, distance = wall.axes[2], wall.distance(eyes)
        is_level = abs(normal[1]) > 0.99  # A floor reads away from the feet.
        right = unit(np.cross(normal[1] * facing if is_level else (0, 1, 0), normal))
        up = np.cross(normal, right)
        alike = [each.corners for each in layout.walls if each.axes[2] @ normal > _SAME_WALL]
        corners = (np.vstack(alike) - eyes) @ np.transpose([right, up])
        low, high = corners.min(axis=0), corners.max(axis=0)

    pixels_per_metre = pixels_per_metre or _pixels_per_metre(layout, wall)
    shortest = (high - low).min()
    em = min(_TYPE_ANGLE * distance, shortest / 20)
    em = min(max(em, _LEAST_PIXELS / pixels_per_metre), shortest / (_TALLEST + 1))
    low, high = low + em / 2, high - em / 2
    width = min(_WIDEST * em, high[0] - low[0])
    x = np.clip(0, low[0] + width / 2, high[0] - width / 2)
    y = np.clip(_RISE * distance, low[1], high[1])
    foot = eyes - distance * normal + x * right + y * up
    em_pixels = round(np.clip(2 * em * pixels_per_metre, 40, 64))
    return _Board(foot, high[1] - y, right, up, em, width, em_pixels)


def _suitability(wall: Wall, facing: Array) -> float:
    """A dome is best, and then the wall that is most nearly ahead and upright."""
    normal = wall.axes[2]
    return math.inf if wall.dome else float(-normal @ facing - 0.1 * abs(normal[1]))


def _pixels_per_metre(layout: Layout, wall: Wall) -> float:
    """What one eye gets. Only the file counts, since a leader cannot see the walls' windows."""
    output = layout.outputs[wall.output]
    window = output.size or ((1920, 1080) if output.fullscreen else (300, 300))
    split = 1 + np.array([output.stereo == "side-by-side", output.stereo == "top-bottom"])
    density = float((np.multiply(window, wall.viewport[2:]) / split / wall.size).min())
    return density / math.radians(wall.dome.aperture / 2) if wall.dome else density


class SignPass(GLResources):
    """Draws what was last `place`d in each of a renderer's views, under the overlay that it has.

    In stereo, what is nearer passes in front of it, or the eyes would disagree with the picture.
    The sign shows through, so that no flock or hill can hide it.
    """

    in_stereo = True

    def __init__(self, renderer: Renderer) -> None:
        super().__init__(renderer.ctx)
        self._storage = self.own(GLResources(self.ctx))
        self._sign: Sign = b""
        self._overlay, renderer.overlay = renderer.overlay, self._draw
        renderer.own(self)

    def place(self, sign: Sign, transform: RoomTransform, opacity: float) -> None:
        """Set the sign to draw, in a room that stands somewhere in the world."""
        if sign:
            self._quad = self.once(self.bare_array, "rooms/sign.vert", "rooms/sign.frag")
            self._to_world = np.linalg.inv(transform.to_room())
            corners, size = np.frombuffer(sign, SIGN_FIELDS, 1)[0]
            set_uniforms(self._quad.program, u_corners=corners)
            self._opacity = opacity
            if sign != self._sign:
                self._storage.release()
                pixels = zlib.decompress(sign[SIGN_FIELDS.itemsize :])
                self._picture = self._storage.own(self.ctx.texture(size.tolist(), 4, pixels))
                self._picture.repeat_x = self._picture.repeat_y = False
                self._picture.build_mipmaps()
        self._sign = sign

    def _draw(self, view: View, target: Target) -> None:
        if self._sign:
            program = self._quad.program
            set_uniforms(program, u_matrix=self._to_world @ view.matrix, u_opacity=self._opacity)
            self._picture.use(0)
            self.ctx.blend_func = OVER
            self.ctx.enable_only(moderngl.BLEND | (moderngl.DEPTH_TEST if self.in_stereo else 0))
            self._quad.render(moderngl.TRIANGLE_STRIP, 4)
            if self.in_stereo:
                set_uniforms(program, u_opacity=_THROUGH * self._opacity)
                self.ctx.depth_func = ">"
                self._quad.render(moderngl.TRIANGLE_STRIP, 4)
                self.ctx.depth_func = "<"
            self.ctx.enable_only(moderngl.NOTHING)
        if self._overlay:
            self._overlay(view, target)
