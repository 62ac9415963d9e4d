"""A flight as glTF: a node for each Orn under one for its tribe, the scenery and the camera."""

from collections import defaultdict
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from orndroids.export.bodies import LOOK, POSES, Bodies
from orndroids.export.gltf import Gltf
from orndroids.export.plan import Export, check_size
from orndroids.export.sampling import Sample
from orndroids.export.scenery import ABSENT, ASPECT, Lens, Places, Scenery, lens

_POSE = np.dtype(
    [
        ("frame", "i4"),
        ("id", "i8"),
        ("tribe", "i4"),
        *LOOK.descr,
        ("flew", "?"),
        ("position", "f4", 3),
        ("velocity", "f4", 3),
        ("rotation", "i2", 4),
    ]
)
_WHOLE = 32767  # A rotation's numbers are stored as fractions of this.

# An Orn that wraps, dies or is scattered flies on for the first of these shares of a frame. By the
# second it is in its new place, and so is one that is born. Common frame rates fall in no such gap.
_LEAVES, _ARRIVES = 0.92, 0.94


class GlbWriter:
    """An Orn has a scale of 0 before its birth, after its death, and for the instant of a jump."""

    def __init__(self, export: Export, name: str) -> None:
        self._export, self._name = export, name
        self._bodies = Bodies()
        self._poses: list[NDArray] = []
        self._lenses: list[Lens] = []
        self._scenery = Scenery()
        self._places: list[Places] = []
        self._tribes: dict[int, str] = {}

    def add(self, sample: Sample) -> None:
        frame = sample.frame
        self._places.append(self._scenery.places(frame.stage))
        self._tribes |= {index: tribe.name for index, tribe in enumerate(frame.stage.tribes)}
        poses = np.zeros(len(frame.id), _POSE)
        for name in ("id", "tribe", "position", "velocity"):
            poses[name] = getattr(frame, name)
        poses["frame"], poses["flew"] = len(self._poses), sample.before >= 0
        poses[list(LOOK.names or ())] = self._bodies.looks(frame)
        poses["rotation"] = np.rint(frame.orientation.clip(-1, 1) * _WHOLE)
        self._poses.append(poses)
        self._lenses.append(lens(sample.camera))

    def save(self, path: Path, frames: int) -> None:
        gltf, poses = Gltf(), np.concatenate(self._poses[:frames])
        order = np.lexsort((poses["body"], poses["id"]))  # An Orn has a node for each body.
        starts = np.flatnonzero(np.diff(poses["id"][order]) | np.diff(poses["body"][order])) + 1
        check_size(self._export.path, len(starts) + 1, 0)
        members = defaultdict(list)
        for rows in np.split(order, starts) if len(order) else ():
            members[poses["tribe"][rows[0]]].append(self._orn(gltf, poses[rows], frames))
        roots = [
            gltf.add("nodes", name=name, children=members[tribe])
            for tribe, name in self._tribes.items()
            if members[tribe]
        ]
        if props := [self._prop(gltf, name, frames) for name in self._scenery.surfaces]:
            roots.append(gltf.add("nodes", name="Scenery", children=props))
        roots.append(_camera(gltf, self._lenses[:frames], self._export.fps))
        gltf.save(path, self._name, roots)

    def _orn(self, gltf: Gltf, track: NDArray, frames: int) -> int:
        fps, first, colours = self._export.fps, track[0], track["colour"]
        recoloured = np.flatnonzero(np.append(True, colours[1:] != colours[:-1]))
        name, surfaces = self._bodies.made[first["body"]]
        material = -1
        if len(recoloured) > 1 and (tinted := next((each for each in surfaces if each.tint), None)):
            paints = [tinted.painted(each) for each in colours[recoloured]]
            # Blender's importer fails on a changing colour over a texture or vertex colours.
            surfaces = [each.plain if each is tinted else each for each in surfaces]
            material = gltf.material(tinted.plain, paints[0])
            pointer = f"/materials/{material}/pbrMetallicRoughness/baseColorFactor"
            opaque = np.insert(np.array(paints, "f4"), 3, 1, axis=1)
            gltf.animate(pointer, track["frame"][recoloured] / fps, opaque, step=True)
        node = gltf.add(
            "nodes",
            name=f"Orn {first['id']}",
            mesh=gltf.mesh(name, surfaces, first["colour"], material),
            translation=_short(first["position"]),
            rotation=_short(first["rotation"] / _WHOLE),
            scale=_short(np.full(3, 0 if first["frame"] else first["length"])),
        )
        if frames == 1:
            return node
        rows, shifts, shown = _keys(track, frames)
        keys, times = track[rows], (track["frame"][rows] + shifts) / fps
        positions = keys["position"] + keys["velocity"] * (shifts[:, None] / fps)
        gltf.animate((node, "translation"), times, positions.astype("f4"))
        gltf.animate((node, "rotation"), times, keys["rotation"])
        if len(surfaces[0].points) > 1:
            gltf.animate((node, "weights"), times, _weights(keys).ravel())
        sizes = keys["length"] * shown
        if first["frame"]:
            times, sizes = np.append(0, times), np.append(0, sizes)
        if len(resized := np.flatnonzero(np.diff(sizes, prepend=-1))) > 1:
            scales = sizes[resized, None].repeat(3, 1).astype("f4")
            gltf.animate((node, "scale"), times[resized], scales, step=True)
        return node

    def _prop(self, gltf: Gltf, name: str, frames: int) -> int:
        centres, rotations, scales = zip(
            *(each.get(name, ABSENT) for each in self._places[:frames]), strict=True
        )
        node = gltf.add("nodes", name=name, mesh=gltf.mesh(name, [self._scenery.surfaces[name]]))
        _move(gltf, node, self._export.fps, translation=centres, rotation=rotations, scale=scales)
        return node


def _keys(track: NDArray, frames: int) -> tuple[NDArray, NDArray, NDArray]:
    """For each key: its row of the track, how many frames later it is, and whether the Orn shows.

    Each unbroken stretch of flight gets one more key at either end, but for the export's own ends.
    """
    joined = np.append(False, track["flew"][1:] & (np.diff(track["frame"]) == 1))
    arrives = ~joined & (track["frame"] > 0)
    leaves = ~np.roll(joined, -1) & (track["frame"] < frames - 1)
    rows, kinds = np.nonzero(np.column_stack([arrives, np.ones_like(joined), leaves]))
    return rows, np.array([_ARRIVES - 1, 0, _LEAVES])[kinds], kinds < 2


def _weights(keys: NDArray) -> NDArray[np.uint8]:
    """(K, POSES) how much of each morph target shows: the two on either side of the phase."""
    apart = (keys["phase"][:, None] * POSES - np.arange(POSES) + 1) % POSES - 1
    return np.rint(255 * keys["moving"][:, None] * (1 - abs(apart)).clip(0)).astype(np.uint8)


def _camera(gltf: Gltf, lenses: list[Lens], fps: float) -> int:
    eyes, rotations, fovs, nears, fars = (np.array(each) for each in zip(*lenses, strict=True))
    view = {"yfov": fovs[0], "aspectRatio": ASPECT, "znear": nears.min(), "zfar": fars.max()}
    camera = gltf.add("cameras", type="perspective", perspective=view)
    node = gltf.add("nodes", name="Camera", camera=camera)
    _move(gltf, node, fps, translation=eyes, rotation=rotations)
    _key_if_changing(gltf, f"/cameras/{camera}/perspective/yfov", fovs, fps)
    return node


def _move(gltf: Gltf, node: int, fps: float, **tracks: ArrayLike) -> None:
    """Give a node the value of each property for each frame."""
    for name, track in tracks.items():
        values = np.array(track, float)
        if name == "rotation":
            flips = np.copysign(1, np.einsum("ij,ij->i", values[1:], values[:-1]))
            values[1:] *= flips.cumprod()[:, None]
        gltf.lists["nodes"][node][name] = values[0].tolist()
        _key_if_changing(gltf, (node, name), values, fps)


def _key_if_changing(
    gltf: Gltf, target: tuple[int, str] | str, values: NDArray, fps: float
) -> None:
    if np.ptp(values, axis=0).max() > 1e-6:
        gltf.animate(target, np.arange(len(values)) / fps, values.astype("f4"))


def _short(values: NDArray) -> list[float]:
    """For a node's place at rest, which its keys give exactly."""
    return [float(f"{value:.6g}") for value in values]
