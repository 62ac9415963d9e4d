"""The extent of the action, the ground's level, and how far back a camera must stand."""

import math
from contextlib import suppress

import numpy as np

from orndroids.base.errors import InputError
from orndroids.base.frame import Frame, Stage, Volume
from orndroids.render.rows import id_order
from orndroids.render.themes import THEMES

_SAMPLE = 1024  # Orns enough to place a flock of any size.
_EASE_SECONDS = 1.5

# Half the picture's shorter side, by plane and by whether the edges wrap. A soft edge turns Orns
# back before they reach it, while a wrapping cube is full to its corners.
_HALF_SIDES = {("none", False): 0.93, ("none", True): 1.62, ("xy", False): 0.95, ("xy", True): 1.08}
_ANGLES = np.linspace(0, math.tau, 48, endpoint=False)
_DISC = np.cos(_ANGLES), np.sin(_ANGLES)
_SQUARE = np.array([1.05, 1.05]), np.array([-1.05, 1.05])  # its right side, with a margin
_MARGIN = 1.06
_CAMERA_KEYS = "look.azimuth", "look.elevation", "look.zoom", "look.pan", "look.field_of_view"
_AGAINST_THE_SKY = -11.0  # degrees of elevation


class Extent:
    """The ball that holds the action: the camera frames it, and the fog and ground go by it.

    In a bounded world it stays put. In an open one it follows the flock smoothly.
    """

    def __init__(self) -> None:
        self.centre = np.zeros(3)
        self.radius = 1.0
        self._world: tuple[object, ...] | None = None

    def follow(self, frame: Frame, seconds: float) -> None:
        """Ease toward `frame` for that long. It jumps if the world's size or kind has changed."""
        stage = frame.stage
        world = (stage.size, stage.edges, stage.plane)
        roams = stage.edges == "open" and not stage.outline
        if roams and len(frame.position):
            centre, radius = _flock_ball(frame)
        elif roams and world == self._world:
            return
        else:
            centre, radius = np.zeros(3), stage.size / 2
        if world != self._world:
            self.centre, self.radius, self._world = centre, radius, world
        self.radius += (radius - self.radius) * -math.expm1(-seconds / _EASE_SECONDS)
        if seconds > 0:
            self.centre = self.centre + chase_step(centre - self.centre, self.radius, seconds)


def chase_step(way: np.ndarray, radius: float, seconds: float) -> np.ndarray:
    """The part of the way to a flock that whatever follows it covers in so long."""
    # The further the flock is ahead, the quicker the chase, so that none outruns it.
    urgency = 1 + (8 * np.linalg.norm(way) / radius) ** 2
    return way * -math.expm1(-seconds * urgency / _EASE_SECONDS)


def body_length(stage: Stage) -> float:
    """The drawn length of the median tribe's Orns."""
    lengths = sorted(tribe.length for tribe in stage.tribes) or [stage.size / 30]
    return lengths[(len(lengths) - 1) // 2] * stage.look.scale


def grid_cell(stage: Stage) -> float:
    """The distance between the ground's grid lines."""
    return stage.size / 8


def ground_obstacle(stage: Stage) -> Volume | None:
    """The highest obstacle whose shape is "ground"."""
    grounds = (each for each in stage.obstacles if each.shape == "ground")
    return max(grounds, key=lambda each: each.centre[1], default=None)


def ground_level(stage: Stage, extent: Extent) -> float:
    """The y at which the ground is drawn. It follows a free flock, unless things stand on it."""
    if ground := ground_obstacle(stage):
        return ground.centre[1]
    if stage.plane == "xz":
        return float(extent.centre[1]) - 0.6 * body_length(stage)
    if stage.edges == "open" and (stage.look.from_ground or THEMES[stage.look.theme].marsh):
        return -min(12 + 0.12 * stage.size, stage.size / 2)
    return float(extent.centre[1]) - extent.radius * (1.0 if stage.edges == "wrap" else 0.85)


def lowest_eye(stage: Stage, extent: Extent, eye: np.ndarray, chosen: bool = False) -> float:
    """The least y for an eye at this place, which is just above the ground."""
    return ground_under(stage, extent, eye, chosen) + 0.3 * body_length(stage)


def ground_under(stage: Stage, extent: Extent, eye: np.ndarray, chosen: bool = False) -> float:
    """The y of the ground or the terrain under an eye, or -inf if there is none.

    A ground that is only painted behind the flock does not stop a shot that the scene has `chosen`.
    """
    floor = -math.inf
    painted = stage.plane != "xz" and not stage.look.from_ground
    if ground_obstacle(stage) or (stage.look.ground and not (painted and chosen)):
        floor = ground_level(stage, extent)
    for volume in stage.obstacles:
        if volume.shape == "heightmap":
            from orndroids.formats.meshes.obstacle import terrain_height

            with suppress(InputError):  # The renderer tells of a file that has gone.
                floor = max(floor, float(terrain_height(volume, eye[None])[0]))
    return floor


def _flock_ball(frame: Frame) -> tuple[np.ndarray, float]:
    """The centre and radius of a ball round the flock, but for its stragglers."""
    stride = 1 + len(frame.id) // _SAMPLE
    sample = frame.position[id_order(frame.id)[::stride]].astype(float)
    centre = np.quantile(sample, [0.05, 0.5, 0.95], axis=0).mean(axis=0)
    reach = np.quantile(np.linalg.norm(sample - centre, axis=1), 0.95)
    return centre, max(1.4 * float(reach), 6 * body_length(frame.stage))


def field_of_view(stage: Stage) -> float:
    """In degrees. A longer lens keeps the far side of a level world nearly as large as the near."""
    return stage.look.field_of_view or (20.0 if stage.plane == "xz" else 40.0)


def tracks_flock(stage: Stage) -> bool:
    """Whether the orbit camera keeps close to the flock. If not, it holds the whole world.

    It holds a bounded level world, one that wraps, and a shot that the scene fixes or moves.
    """
    look = stage.look
    directed = any(track.key in _CAMERA_KEYS for track in stage.timeline.tracks)
    if directed or stage.timeline.keyframes or look.zoom != 1 or any(look.pan):
        return False
    if look.fixed_camera or look.from_ground or stage.outline:
        return False
    return stage.edges == "open" or (stage.edges == "soft" and stage.plane != "xz")


def lens_of(stage: Stage, aspect: float | None) -> np.ndarray:
    """The tangents of half the picture's width and height. With no `aspect` it is square."""
    tangent = math.tan(math.radians(field_of_view(stage) / 2))
    return np.array([tangent * max(aspect or 1, 1), tangent / min(aspect or 1, 1)])


def starting_elevation(stage: Stage, aspect: float | None) -> float:
    """In degrees. A level world is tilted until it is about the shape of the picture."""
    if stage.look.elevation is not None:
        return stage.look.elevation
    wraps = stage.edges == "wrap"
    if stage.plane == "xz":
        tilt = math.degrees(math.asin(min(1 / (aspect or 16 / 9), 1)))
        return min(max(tilt, 30) + 4, 85) if wraps else min(max(tilt, 30), 70)
    if stage.plane == "xy":
        return 0
    theme = THEMES[stage.look.theme]
    if tracks_flock(stage) and not stage.obstacles and theme.backdrop != "sea":
        return min(theme.elevation, _AGAINST_THE_SKY)
    return 20 if wraps else theme.elevation


def fit(stage: Stage, elevation: float, aspect: float | None) -> tuple[float, float]:
    """Half the picture's shorter side at the target, and how far below the centre to aim.

    Both are in radii of the extent. With no `aspect` it fits a square, and so any picture.
    """
    wraps = stage.edges == "wrap"
    if stage.outline:
        right, above, near = _outline(stage)
    elif stage.plane == "xz":
        right, near = _SQUARE if wraps else _DISC
        above = np.zeros(1)
    else:
        return _HALF_SIDES[stage.plane, wraps], 0.0
    sine, cosine = math.sin(math.radians(elevation)), math.cos(math.radians(elevation))
    up, closer = above * cosine - near * sine, above * sine + near * cosine
    wide, high = lens_of(stage, aspect)
    # The camera backs away until the outline is inside the top, bottom and sides of its frustum.
    top, bottom = (up + high * closer).max(), (high * closer - up).max()
    distance = max((top + bottom) / (2 * high), (abs(right) / wide + closer).max())
    return float(distance * min(wide, high)), float(bottom - top) / 2


def _outline(stage: Stage) -> np.ndarray:
    """(3, K) the stage's outline along the starting camera's right, up and near, with a margin."""
    x, y, z = np.transpose(stage.outline) / (stage.size / 2) * _MARGIN
    azimuth = math.radians(stage.look.azimuth)
    sine, cosine = math.sin(azimuth), math.cos(azimuth)
    return np.array([x * cosine - z * sine, y, x * sine + z * cosine])
