"""A model as an Orn's body: turned into the body's axes, with its clips baked into frames."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from orndroids.base.columns import TRAVELLED
from orndroids.base.errors import InputError, suggest
from orndroids.base.frame import Floats, Frame, Integers
from orndroids.base.look import ModelSettings
from orndroids.base.settings import normalise_key
from orndroids.formats.meshes.asset import Asset, Clip, Faces
from orndroids.formats.meshes.folder import BODY, MAX_BAKED
from orndroids.formats.meshes.loading import blaming, load_model

# How far a body travels in one turn of its clip.


_USUAL_SPEED = 5  # Lengths a second at which a clip that takes no steps plays at its own rate.
_SOLE = 0.02  # lengths above the ground


def stride_of(vertices: Floats, seconds: float, travel: float, ground: float) -> float:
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


_FRAME_RATE, _FEWEST_FRAMES, _MOST_FRAMES = 30, 24, 64
_MOVING = "run|gallop|trot", "fly|flight|flap|swim", "walk|move"
_RESTING = ("idle|stand|rest|survey|hover",)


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
        before, after = (self.vertices[(int(frame) + step) % count] for step in (0, 1))
        return before + (after - before) * np.float32(part)


@dataclass(frozen=True, eq=False)
class Body:
    """Like the built-in shapes, it is centred and 1 long, with its nose to +z and its back to +y.

    The faces, colours and texture are as an `Asset`'s.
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
    """The setting `key` names a clip that the model lacks."""

    def __init__(self, key: str, message: str) -> None:
        super().__init__(message)
        self.key = key


def load_body(settings: ModelSettings) -> Body:
    """The body that a tribe's settings describe: the same object until the file changes."""
    path = Path(str(settings.model))
    asset = load_model(path, BODY)
    forward, up = _axes(settings.model_forward, settings.model_up, path.suffix.lower() == ".stl")
    with blaming(path):
        resting = _clip_named(asset, settings, "model_idle", _RESTING)
        moving = _clip_named(asset, settings, "model_clip", (*_MOVING, ""))
        return _baked(
            asset, forward, up, moving, resting if moving or settings.model_idle else None
        )


def _axes(forward: str | None, up: str | None, z_up: bool) -> tuple[str, str]:
    if up is None or (forward and forward[1] == up[1]):
        usual = ("+z", "+y") if z_up else ("+y", "+z")
        up = next(axis for axis in usual if not forward or axis[1] != forward[1])
    return forward or ("-y" if up[1] == "z" else "+z"), up


def _clip_named(
    asset: Asset, settings: ModelSettings, key: str, usual: tuple[str, ...]
) -> Clip | None:
    """The clip that a key names or numbers from 1, or else the first that has a `usual` name."""
    clips, name = asset.clips, getattr(settings, key)
    if name is None:
        fitting = (
            clips[each] for words in usual for each in clips if re.search(words, each.lower())
        )
        return next(fitting, None)
    known = {str(number): clip for number, clip in enumerate(clips.values(), 1)} | {"none": None}
    known |= {normalise_key(each.rpartition("|")[2]): clip for each, clip in clips.items()}
    known |= {normalise_key(each): clip for each, clip in clips.items()} | dict(clips)
    for spelling in name, normalise_key(name):
        if spelling in known:
            return known[spelling]
    fix = suggest(name, list(clips)[:40]) if clips else "It has no animation."
    raise UnknownClip(key, f'it has no clip "{name}". {fix}')


@lru_cache(maxsize=16)
def _baked(asset: Asset, forward: str, up: str, moving: Clip | None, resting: Clip | None) -> Body:
    ahead, above = (float(a[0] + "1") * np.eye(3)["xyz".index(a[1])] for a in (forward, up))
    turn = np.array([np.cross(above, ahead), above, ahead], "f4").T
    loop, travel = _sampled(asset, moving, turn)
    rest = _sampled(asset, resting, turn)[0] if resting else _middle_frame(loop)

    low, high = _bounds(asset.vertices @ turn, rest.vertices[0])
    # A model that is mostly height or wingspan would be a giant if it were 1 long.
    length, centre = max(high[2] - low[2], (high - low).max() / 2), (low + high) / 2
    loop, rest = (replace(a, vertices=(a.vertices - centre) / length) for a in (loop, rest))
    if not all((np.abs(each.vertices) < 1e3).all() for each in (loop, rest)):
        raise InputError('its animation is damaged. Export it again, or set model_clip = "none".')
    half_size = (high - low) / length / 2
    stride = stride_of(loop.vertices, loop.seconds, float(travel / length), -half_size[1])
    paint = asset.colours, asset.uv, asset.texture, asset.coloured, bool(asset.two_sided.all())
    body = Body(asset.faces, *paint, loop, rest, stride, half_size)
    mixed = asset.two_sided.any() and not body.two_sided
    return _with_backs(body, asset.faces[asset.two_sided]) if mixed else body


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


def _bounds(unposed: Floats, posed: Floats) -> Floats:
    """(2, 3) the box of the file's own pose, which no choice of clip changes.

    Some files are in place only once they are animated, and get the box of a frame.
    """
    own, frame = (np.array([each.min(axis=0), each.max(axis=0)]) for each in (unposed, posed))
    size = min(np.ptp(own, axis=0).max(), np.ptp(frame, axis=0).max())
    return own if np.abs(own - frame).max() <= size else frame


def _sampled(asset: Asset, clip: Clip | None, turn: Floats) -> tuple[Loop, float]:
    """A clip played on the spot, and how far forward it would have carried the model."""
    if clip is None:
        return Loop(asset.vertices[None] @ turn, asset.normals[None] @ turn, 1.0), 0.0
    count = np.clip(round(clip.seconds * _FRAME_RATE), _FEWEST_FRAMES, _MOST_FRAMES)
    times = np.linspace(0, 1, min(count, MAX_BAKED // len(asset.vertices)) + 1, dtype="f4")
    poses = [clip.pose(clip.seconds * float(time)) for time in times]
    vertices, normals = (np.stack(each) @ turn for each in zip(*poses, strict=True))
    drift = np.median(vertices[-1] - vertices[0], axis=0) * np.array([1, 0, 1], "f4")
    vertices -= times[:, None, None] * drift
    return Loop(vertices[:-1], normals[:-1], clip.seconds), float(drift[2])


def _middle_frame(loop: Loop) -> Loop:
    """The frame nearest to the mean, with legs beneath or wings level. A rest pose is often a T."""
    distances = np.square(loop.vertices - loop.vertices.mean(axis=0)).sum(axis=(1, 2))
    middle = [distances.argmin()]
    return Loop(loop.vertices[middle], loop.normals[middle], 1.0)


# Where each Orn is in its model's clips. It follows from a frame alone.


_GOLDEN = (5**0.5 - 1) / 2


def stride(body: Body, settings: ModelSettings) -> float:
    """Body lengths travelled in one turn of the moving clip."""
    return (settings.model_stride or body.stride) * (settings.model_scale or 1)


def phases(frame: Frame, rows: Integers, body: Body, settings: ModelSettings) -> Floats:
    """(n,) how far through `body.moving` some Orns are, from 0 to 1.

    A recording that did not keep the distance travelled plays the clip at its own rate.
    """
    turns = frame.time / body.moving.seconds
    if (travelled := frame.extra.get(TRAVELLED.name)) is not None and travelled.ndim == 1:
        turns = np.nan_to_num(travelled[rows], posinf=0, neginf=0) / stride(body, settings)
    return ((frame.id[rows] * _GOLDEN + turns) % 1).astype(np.float32)
