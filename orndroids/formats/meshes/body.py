"""A model file as an Orn's body: turned into the body's axes, with its clips baked into frames."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from orndroids.base.columns import TRAVELLED
from orndroids.base.errors import InputError, suggest
from orndroids.base.frame import Floats, Frame, Integers
from orndroids.base.look import BodyModelSettings
from orndroids.base.orientation import axis_vector
from orndroids.base.settings import normalise_key
from orndroids.formats.meshes.asset import Animation, Asset, Faces
from orndroids.formats.meshes.folder import BODY_LIMITS, MAX_BAKED
from orndroids.formats.meshes.loading import load_model, naming_file

_USUAL_SPEED = 5  # Lengths a second at which a clip that takes no steps plays at its own rate.
_SOLE = 0.02  # lengths above the ground

_FRAME_RATE = 30  # at which clips are baked
_FEWEST_FRAMES, _MOST_FRAMES = 24, 64

# Patterns of the usual names of clips, in order of preference.
_MOVING = "run|gallop|trot", "fly|flight|flap|swim", "walk|move"
_RESTING = ("idle|stand|rest|survey|hover",)

_GOLDEN = (5**0.5 - 1) / 2  # spreads the Orns' phases evenly


@dataclass(frozen=True, eq=False)
class Loop:
    """Evenly spaced frames of a clip. The first follows the last. One frame is a still."""

    vertices: Floats  # (K, V, 3)
    normals: Floats  # (K, V, 3)
    seconds: float

    def at(self, phase: float) -> Floats:
        """(V, 3) the vertices at a fraction of the loop, as the vertex shader blends them."""
        count = len(self.vertices)
        frame, part = divmod(phase % 1 * count, 1)
        before, after = self.vertices[int(frame) % count], self.vertices[(int(frame) + 1) % count]
        return before + (after - before) * np.float32(part)


@dataclass(frozen=True, eq=False)
class Body:
    """An Orn's mesh, with its clips for moving and for resting.

    Like the built-in shapes, it is centred and 1 long, with its nose to +z and its back to +y. The
    faces, colours and texture are as an `Asset`'s.
    """

    faces: Faces
    colours: Floats
    uv: Floats
    texture: NDArray[np.uint8] | None
    coloured: bool
    two_sided: bool  # whether the backs of all its faces show
    moving: Loop
    resting: Loop
    stride: float  # its own lengths travelled in one turn of `moving`
    half_size: Floats  # (3,) at rest
    backs: int = 0  # how many of its last vertices are copies that face the other way

    @property
    def has_holes(self) -> bool:
        """Whether its texture cuts parts of its faces away."""
        return self.texture is not None and bool(self.texture[..., 3].min() < 128)


class UnknownClip(InputError):
    """The setting `key` names a clip that the file lacks. A scene's error points at that key."""

    def __init__(self, key: str, message: str) -> None:
        super().__init__(message)
        self.key = key


def load_body(settings: BodyModelSettings) -> Body:
    """The body that a tribe's settings describe: the same object until the file changes."""
    path = Path(str(settings.model))
    asset = load_model(path, BODY_LIMITS)
    forward, up = _axes(settings.model_forward, settings.model_up, path.suffix.lower() == ".stl")
    with naming_file(path):
        resting = _clip_named(asset, settings, "model_idle", _RESTING)
        moving = _clip_named(asset, settings, "model_clip", (*_MOVING, ""))
        if not moving and not settings.model_idle:
            resting = None
        return _baked(asset, forward, up, moving, resting)


def stride(body: Body, settings: BodyModelSettings) -> float:
    """Body lengths travelled in one turn of the moving clip."""
    return (settings.model_stride or body.stride) * (settings.model_scale or 1)


def phases(frame: Frame, rows: Integers, body: Body, settings: BodyModelSettings) -> Floats:
    """(n,) how far through `body.moving` some Orns are, from 0 to 1.

    A recording that did not keep the distance travelled plays the clip at its own rate.
    """
    turns = frame.time / body.moving.seconds
    travelled = frame.extra.get(TRAVELLED.name)
    if travelled is not None and travelled.ndim == 1:
        turns = np.nan_to_num(travelled[rows], posinf=0, neginf=0) / stride(body, settings)
    return ((frame.id[rows] * _GOLDEN + turns) % 1).astype(np.float32)


# Reading the settings


def _axes(forward: str | None, up: str | None, z_up: bool) -> tuple[str, str]:
    """The file's forward and up, such as "+z" and "+y", with the usual ones for any not given."""
    forward_axis = forward[1] if forward else None
    if up is None or up[1] == forward_axis:
        usual, other = ("+z", "+y") if z_up else ("+y", "+z")
        up = other if usual[1] == forward_axis else usual
    if not forward:
        forward = "-y" if up[1] == "z" else "+z"
    return forward, up


def _clip_named(
    asset: Asset, settings: BodyModelSettings, key: str, usual: tuple[str, ...]
) -> Animation | None:
    """The clip that a key names or numbers from 1, or else the first that has a `usual` name."""
    clips, name = asset.clips, getattr(settings, key)
    if name is None:
        for pattern in usual:
            for each, clip in clips.items():
                if re.search(pattern, each.lower()):
                    return clip
        return None
    # Each of these spellings overrides those before it. Blender's names are like "Armature|Run".
    known: dict[str, Animation | None] = {"none": None}
    known |= {str(number): clip for number, clip in enumerate(clips.values(), 1)}
    known |= {normalise_key(each.rpartition("|")[2]): clip for each, clip in clips.items()}
    known |= {normalise_key(each): clip for each, clip in clips.items()}
    known |= clips
    for spelling in name, normalise_key(name):
        if spelling in known:
            return known[spelling]
    fix = suggest(name, list(clips)[:40]) if clips else "It has no animation."
    raise UnknownClip(key, f'it has no clip "{name}". {fix}')


# Baking


@lru_cache(maxsize=16)
def _baked(
    asset: Asset, forward: str, up: str, moving: Animation | None, resting: Animation | None
) -> Body:
    ahead, above = axis_vector(forward), axis_vector(up)
    turn = np.array([np.cross(above, ahead), above, ahead], "f4").T
    loop, travel = _sampled(asset, moving, turn)
    if resting:
        rest, _ = _sampled(asset, resting, turn)
    else:
        rest = _middle_frame(loop)

    low, high = _bounds(asset.vertices @ turn, rest.vertices[0])
    # A body that is mostly height or wingspan would be a giant if it were 1 long.
    length, centre = max(high[2] - low[2], (high - low).max() / 2), (low + high) / 2
    loop = replace(loop, vertices=(loop.vertices - centre) / length)
    rest = replace(rest, vertices=(rest.vertices - centre) / length)
    if not all((np.abs(each.vertices) < 1e3).all() for each in (loop, rest)):
        raise InputError('its animation is damaged. Export it again, or set model_clip = "none".')
    half_size = (high - low) / length / 2
    body = Body(
        faces=asset.faces,
        colours=asset.colours,
        uv=asset.uv,
        texture=asset.texture,
        coloured=asset.coloured,
        two_sided=bool(asset.two_sided.all()),
        moving=loop,
        resting=rest,
        stride=_natural_stride(loop.vertices, loop.seconds, float(travel / length), -half_size[1]),
        half_size=half_size,
    )
    mixed = asset.two_sided.any() and not body.two_sided
    return _with_backs(body, asset.faces[asset.two_sided]) if mixed else body


def _sampled(asset: Asset, clip: Animation | None, turn: Floats) -> tuple[Loop, float]:
    """A clip played on the spot, and how far forward it would have carried the body."""
    if clip is None:
        return Loop(asset.vertices[None] @ turn, asset.normals[None] @ turn, 1.0), 0.0
    count = np.clip(round(clip.seconds * _FRAME_RATE), _FEWEST_FRAMES, _MOST_FRAMES)
    count = min(count, MAX_BAKED // len(asset.vertices))
    times = np.linspace(0, 1, count + 1, dtype="f4")
    poses = [clip.pose(clip.seconds * float(time)) for time in times]
    vertices = np.stack([vertices for vertices, _ in poses]) @ turn
    normals = np.stack([normals for _, normals in poses]) @ turn
    drift = np.median(vertices[-1] - vertices[0], axis=0) * np.array([1, 0, 1], "f4")
    vertices -= times[:, None, None] * drift
    return Loop(vertices[:-1], normals[:-1], clip.seconds), float(drift[2])


def _middle_frame(loop: Loop) -> Loop:
    """The frame nearest to the mean, with legs beneath or wings level. A rest pose is often a T."""
    distances = np.square(loop.vertices - loop.vertices.mean(axis=0)).sum(axis=(1, 2))
    middle = [distances.argmin()]
    return Loop(loop.vertices[middle], loop.normals[middle], 1.0)


def _bounds(unposed: Floats, posed: Floats) -> Floats:
    """(2, 3) the box of the file's own pose, which no choice of clip changes.

    Some files are in place only once they are animated, and get the box of a frame.
    """
    own = np.array([unposed.min(axis=0), unposed.max(axis=0)])
    frame = np.array([posed.min(axis=0), posed.max(axis=0)])
    size = min(np.ptp(own, axis=0).max(), np.ptp(frame, axis=0).max())
    return own if np.abs(own - frame).max() <= size else frame


def _natural_stride(vertices: Floats, seconds: float, travel: float, ground: float) -> float:
    """The stride in lengths, from a loop's (K, V, 3) vertices in the body's axes.

    It is the clip's own `travel` if it has any, or else whatever keeps the feet from sliding.
    """
    if travel > 0.1:
        return travel
    following = np.roll(vertices, -1, axis=0)
    level = max(ground, vertices[..., 1].min())
    planted = np.maximum(vertices, following)[..., 1] < level + _SOLE
    backward = (vertices - following)[planted, 2] * len(vertices)
    if len(backward) and np.percentile(backward, 30) > 0.1:
        return float(np.median(backward))
    return _USUAL_SPEED * seconds


def _with_backs(body: Body, faces: Faces) -> Body:
    """A one-sided body in which some faces have a copy that is turned over.

    To show every back instead would hide a cartoon inside the reversed shell that outlines it.
    """
    copied, corners = np.unique(faces, return_inverse=True)
    count = len(body.colours)
    rows = np.concatenate([np.arange(count), copied])

    def doubled(loop: Loop) -> Loop:
        normals = np.concatenate([loop.normals, -loop.normals[:, copied]], axis=1)
        return Loop(loop.vertices[:, rows], normals, loop.seconds)

    return replace(
        body,
        faces=np.vstack([body.faces, count + corners.reshape(-1, 3)[:, ::-1]]).astype("u4"),
        colours=body.colours[rows],
        uv=body.uv[rows],
        moving=doubled(body.moving),
        resting=doubled(body.resting),
        backs=len(copied),
    )
