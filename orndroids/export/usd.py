"""A flight as USD: one point instancer for all the Orns, the scenery and the camera."""

import math
from pathlib import Path
from typing import Any

import numpy as np
from pxr import Gf, Tf, Usd, UsdGeom

from orndroids.core.errors import OrndroidsError
from orndroids.core.frame import Stage
from orndroids.core.version import __version__
from orndroids.export.bodies import POSES, Bodies
from orndroids.export.plan import Export
from orndroids.export.sampling import Sample
from orndroids.export.scenery import ABSENT, ASPECT, Lens, Places, Scenery, lens
from orndroids.export.usd_models import UsdModels, vectors

_LEAVES = 0.999  # of the way to the next frame, when Orns jump, die or are born in between
_FILM_HEIGHT = 20.25  # mm, which makes the film 36 wide


class UsdWriter:
    """A time code is a frame, from 0. Each body in each colour and pose is one prototype."""

    def __init__(self, export: Export, name: str) -> None:
        self._export, self._bodies = export, Bodies()
        self._stage = stage = Usd.Stage.CreateInMemory()
        UsdGeom.SetStageUpAxis(stage, UsdGeom.Tokens.y)
        UsdGeom.SetStageMetersPerUnit(stage, 1)
        stage.SetFramesPerSecond(export.fps)
        stage.SetTimeCodesPerSecond(export.fps)
        stage.SetDefaultPrim(UsdGeom.Xform.Define(stage, "/Flight").GetPrim())
        title = name.encode(errors="replace").decode()
        stage.GetRootLayer().documentation = f"{title}, by Orndroids {__version__}"
        self._orns = UsdGeom.PointInstancer.Define(stage, "/Flight/Orns")
        UsdGeom.Scope.Define(stage, "/Flight/Orns/Prototypes")
        self._models = UsdModels(stage, export.path.stem)
        self._camera = UsdGeom.Camera.Define(stage, "/Flight/Camera")
        self._camera.CreateVerticalApertureAttr(_FILM_HEIGHT / 100)
        self._camera.CreateHorizontalApertureAttr(_FILM_HEIGHT * ASPECT / 100)
        self._camera_place = self._camera.AddTransformOp()
        UsdGeom.Scope.Define(stage, "/Flight/Scenery")
        self._scenery, self._placed = Scenery(), Places()
        self._props: dict[str, UsdGeom.XformOp] = {}
        self._prototypes: dict[int, int] = {}
        self._last: dict[str, np.ndarray] = {}
        self._frames = 0

    def add(self, sample: Sample) -> None:
        frame, last, time = sample.frame, self._last, self._frames
        self._place_scenery(frame.stage, time)
        if time and not np.array_equal(sample.before, np.arange(len(last["ids"]))):
            # A reader that blends samples, and ignores velocities, would draw a streak.
            ahead = last["positions"] + last["velocities"] * np.float32(_LEAVES / self._export.fps)
            self._set(last | {"positions": ahead}, time - 1 + _LEAVES)
        looks = self._bodies.looks(frame)
        poses = (looks["moving"] > 0.5) * (1 + np.rint(looks["phase"] * POSES).astype(int) % POSES)
        each = looks["body"].astype(np.int64) << 40 | poses << 32 | looks["colour"]
        kinds, which = np.unique(each, return_inverse=True)
        self._last = {
            "ids": frame.id,
            "protoIndices": np.array([*map(self._prototype, kinds.tolist())], "i4")[which],
            "positions": frame.position,
            "velocities": frame.velocity,
            "orientations": frame.orientation.astype(np.float16),
            "scales": looks["length"][:, None].repeat(3, 1),
        }
        self._set(self._last, time)
        self._aim(lens(sample.camera), time)
        self._frames += 1

    def save(self, path: Path, frames: int) -> None:
        self._stage.SetStartTimeCode(0)
        self._stage.SetEndTimeCode(frames - 1)
        path.touch()  # This gives the system's own reason, if it cannot be written.
        self._models.save_textures(path.parent)
        try:
            self._stage.GetRootLayer().Export(str(path))
        except Tf.ErrorException as error:
            raise OrndroidsError(
                f"{self._export.path}: cannot be written. Is the disk full?"
            ) from error

    def _set(self, columns: dict[str, np.ndarray], time: float) -> None:
        for name, values in columns.items():
            attribute = self._orns.GetPrim().GetAttribute(name)
            attribute.Set(attribute.GetTypeName().type.pythonClass.FromNumpy(values), time)
        if len(positions := columns["positions"]):
            reach = columns["scales"].max()
            corners = positions.min(axis=0) - reach, positions.max(axis=0) + reach
            self._orns.GetExtentAttr().Set(vectors(corners), time)

    def _prototype(self, kind: int) -> int:
        if kind not in self._prototypes:
            (name, surfaces), index = self._bodies.made[kind >> 40], len(self._prototypes)
            path = "/Flight/Orns/Prototypes/" + Tf.MakeValidIdentifier(f"{name}_{index}")
            self._models.define(path, surfaces, kind & 0xFFFFFFFF, kind >> 32 & 0xFF)
            self._orns.CreatePrototypesRel().AddTarget(path)
            self._prototypes[kind] = index
        return self._prototypes[kind]

    def _place_scenery(self, stage: Stage, time: int) -> None:
        places = self._scenery.places(stage)
        for name, surface in self._scenery.surfaces.items():
            if name not in self._props:
                path = f"/Flight/Scenery/{Tf.MakeValidIdentifier(name)}"
                self._props[name] = self._models.define(path, [surface]).AddTransformOp()
                self._props[name].Set(_matrix(*places[name]))
            # A piece that never moves has no samples.
            was, now = self._placed.get(name, ABSENT), places.get(name, ABSENT)
            if time and was != now:
                self._props[name].Set(_matrix(*was), time - 1)
                self._props[name].Set(_matrix(*now), time)
        self._placed = places

    def _aim(self, view: Lens, time: float) -> None:
        """USD gives a lens's lengths in tenths of the stage's unit."""
        self._camera_place.Set(_matrix(view.eye, view.rotation, (1, 1, 1)), time)
        focal_length = _FILM_HEIGHT / 2 / math.tan(view.fov / 2)
        self._camera.CreateFocalLengthAttr().Set(focal_length / 100, time)
        self._camera.CreateClippingRangeAttr().Set((view.near, view.far), time)


def _matrix(centre: Any, rotation: Any, scale: Any) -> Gf.Matrix4d:
    x, y, z, w = map(float, rotation)
    place = Gf.Matrix4d().SetRotate(Gf.Quatd(w, x, y, z)).SetTranslateOnly([*map(float, centre)])
    return Gf.Matrix4d().SetScale(Gf.Vec3d(*scale)) * place
