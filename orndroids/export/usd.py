"""A flight as USD: one point instancer for all the Orns, the scenery and the camera."""

import hashlib
import math
import re
from pathlib import Path
from typing import Any

import numpy as np
from pxr import Gf, Sdf, Tf, Usd, UsdGeom, UsdShade, Vt

from orndroids.base import __version__
from orndroids.base.errors import OrndroidsError
from orndroids.base.frame import Stage
from orndroids.base.outputs import replacing
from orndroids.export.bodies import POSES, BodyCatalogue, Colour, Surface
from orndroids.export.plan import Export, Sample
from orndroids.export.scenery import ABSENT, ASPECT, Lens, Placements, Scenery, lens

_TYPES = Sdf.ValueTypeNames
_MOST_SHADES = 64  # of one textured surface, each of which needs a material

_LEAVES = 0.999  # of the way to the next frame, when Orns jump, die or are born in between
_FILM_HEIGHT = 20.25  # mm, which makes the film 36 wide


class UsdWriter:
    """Builds a USD stage from samples, and saves it.

    A time code is a frame, from 0. Each body in each colour and pose is one prototype.
    """

    def __init__(self, export: Export, name: str) -> None:
        self._export, self._bodies = export, BodyCatalogue()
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
        self._meshes = _Meshes(stage, export.path.stem)
        self._camera = UsdGeom.Camera.Define(stage, "/Flight/Camera")
        self._camera.CreateVerticalApertureAttr(_FILM_HEIGHT / 100)
        self._camera.CreateHorizontalApertureAttr(_FILM_HEIGHT * ASPECT / 100)
        self._camera_place = self._camera.AddTransformOp()
        UsdGeom.Scope.Define(stage, "/Flight/Scenery")
        self._scenery, self._placed = Scenery(), Placements()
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
        clip_poses = 1 + np.rint(looks["phase"] * POSES).astype(int) % POSES
        poses = np.where(looks["moving"] > 0.5, clip_poses, 0)
        # One number for each Orn is much quicker to sort than rows of three.
        packed = looks["body"].astype(np.int64) << 40 | poses << 32 | looks["colour"]
        kinds, which = np.unique(packed, return_inverse=True)
        prototypes = np.array([self._prototype(kind) for kind in kinds.tolist()], "i4")
        self._last = {
            "ids": frame.id,
            "protoIndices": prototypes[which],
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
        self._meshes.save_textures(path.parent)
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
        positions = columns["positions"]
        if len(positions):
            reach = columns["scales"].max()
            corners = positions.min(axis=0) - reach, positions.max(axis=0) + reach
            self._orns.GetExtentAttr().Set(_vectors(corners), time)

    def _prototype(self, kind: int) -> int:
        if kind not in self._prototypes:
            body, pose, colour = kind >> 40, kind >> 32 & 0xFF, kind & 0xFFFFFFFF
            name, surfaces = self._bodies.made[body]
            index = len(self._prototypes)
            path = "/Flight/Orns/Prototypes/" + Tf.MakeValidIdentifier(f"{name}_{index}")
            self._meshes.define(path, surfaces, colour, pose)
            self._orns.CreatePrototypesRel().AddTarget(path)
            self._prototypes[kind] = index
        return self._prototypes[kind]

    def _place_scenery(self, stage: Stage, time: int) -> None:
        placements = self._scenery.placements(stage)
        for name, surface in self._scenery.surfaces.items():
            if name not in self._props:
                path = f"/Flight/Scenery/{Tf.MakeValidIdentifier(name)}"
                self._props[name] = self._meshes.define(path, [surface]).AddTransformOp()
                self._props[name].Set(_matrix(*placements[name]))
            # A piece that never moves has no samples.
            was, now = self._placed.get(name, ABSENT), placements.get(name, ABSENT)
            if time and was != now:
                self._props[name].Set(_matrix(*was), time - 1)
                self._props[name].Set(_matrix(*now), time)
        self._placed = placements

    def _aim(self, view: Lens, time: float) -> None:
        """USD gives a lens's lengths in tenths of the stage's unit."""
        self._camera_place.Set(_matrix(view.eye, view.rotation, (1, 1, 1)), time)
        focal_length = _FILM_HEIGHT / 2 / math.tan(view.fov / 2)
        self._camera.CreateFocalLengthAttr().Set(focal_length / 100, time)
        self._camera.CreateClippingRangeAttr().Set((view.near, view.far), time)


class _Meshes:
    """Defines meshes and their materials on a stage.

    A texture is a PNG beside the file, named by its contents so that it overwrites no other.
    """

    def __init__(self, stage: Usd.Stage, name: str) -> None:
        self._stage, self._name = stage, re.sub(r"[^\w-]", "_", name)
        self._materials: dict[tuple[Surface, Colour], UsdShade.Material] = {}
        self._textures: dict[Surface, tuple[str, bytes]] = {}
        UsdGeom.Scope.Define(stage, "/Flight/Materials")

    def define(
        self, path: str, surfaces: list[Surface], colour: int = 0, pose: int = 0
    ) -> UsdGeom.Xform:
        """A transform over some surfaces, on an Orn of a packed colour."""
        transform = UsdGeom.Xform.Define(self._stage, path)
        for index, surface in enumerate(surfaces):
            mesh = UsdGeom.Mesh.Define(self._stage, f"{path}/surface_{index}")
            points, paint = surface.points[pose], surface.painted(colour)
            mesh.CreateSubdivisionSchemeAttr(UsdGeom.Tokens.none)
            mesh.CreateDoubleSidedAttr(surface.two_sided)
            mesh.CreatePointsAttr(_vectors(points))
            mesh.CreateNormalsAttr(_vectors(surface.normals[pose]))
            mesh.CreateExtentAttr(_vectors([points.min(axis=0), points.max(axis=0)]))
            mesh.CreateFaceVertexCountsAttr(Vt.IntArray(len(surface.triangles), [3]))
            corners = Vt.IntArray.FromNumpy(surface.triangles.ravel().astype("i4"))
            mesh.CreateFaceVertexIndicesAttr(corners)
            if surface.shades is None:
                mesh.CreateDisplayColorAttr([paint])
            else:
                mesh.CreateDisplayColorPrimvar("vertex").Set(_vectors(surface.shades * paint))
            if surface.uv is not None:
                upward = Vt.Vec2fArray.FromNumpy((surface.uv * (1, -1) + (0, 1)).astype("f4"))
                primvars = UsdGeom.PrimvarsAPI(mesh)
                primvars.CreatePrimvar("st", _TYPES.TexCoord2fArray, "vertex").Set(upward)
            self._bind(mesh.GetPrim(), surface, paint)
            for number, (shade, faces) in enumerate(_shaded_faces(surface)):
                binding = UsdShade.MaterialBindingAPI(mesh)
                subset = binding.CreateMaterialBindSubset(f"part_{number}", faces)
                self._bind(subset.GetPrim(), surface, tuple(np.multiply(shade, paint).tolist()))
        return transform

    def _bind(self, prim: Usd.Prim, surface: Surface, colour: Colour) -> None:
        if (surface, colour) not in self._materials:
            self._materials[surface, colour] = self._material(surface, colour)
        UsdShade.MaterialBindingAPI.Apply(prim).Bind(self._materials[surface, colour])

    def save_textures(self, folder: Path) -> None:
        """Write the pictures that the materials name."""
        for name, png in self._textures.values():
            with replacing(folder / name) as draft:
                draft.write_bytes(png)

    def _material(self, surface: Surface, colour: Colour) -> UsdShade.Material:
        path = f"/Flight/Materials/paint_{len(self._materials)}"
        material = UsdShade.Material.Define(self._stage, path)

        def node(kind: str, **inputs: tuple[Any, Any]) -> UsdShade.Shader:
            shader = UsdShade.Shader.Define(self._stage, f"{path}/{kind}")
            shader.CreateIdAttr(f"Usd{kind}")
            for name, (type_, value) in inputs.items():
                shader.CreateInput(name, type_).Set(value)
            return shader

        lit = node(
            "PreviewSurface", diffuseColor=(_TYPES.Color3f, colour), roughness=(_TYPES.Float, 0.6)
        )
        material.CreateSurfaceOutput().ConnectToSource(lit.CreateOutput("surface", _TYPES.Token))
        if surface.texture is not None:
            place = node("PrimvarReader_float2", varname=(_TYPES.String, "st"))
            picture = node(
                "UVTexture",
                file=(_TYPES.Asset, f"./{self._texture(surface)}"),
                sourceColorSpace=(_TYPES.Token, "sRGB"),
                scale=(_TYPES.Float4, (*colour, 1)),
                wrapS=(_TYPES.Token, "repeat"),
                wrapT=(_TYPES.Token, "repeat"),
            )
            result = place.CreateOutput("result", _TYPES.Float2)
            picture.CreateInput("st", _TYPES.Float2).ConnectToSource(result)
            lit.GetInput("diffuseColor").ConnectToSource(picture.CreateOutput("rgb", _TYPES.Float3))
            if surface.has_holes:
                alpha = picture.CreateOutput("a", _TYPES.Float)
                lit.CreateInput("opacity", _TYPES.Float).ConnectToSource(alpha)
                lit.CreateInput("opacityThreshold", _TYPES.Float).Set(0.5)
        elif surface.shades is not None:
            shades = node("PrimvarReader_float3", varname=(_TYPES.String, "displayColor"))
            result = shades.CreateOutput("result", _TYPES.Float3)
            lit.GetInput("diffuseColor").ConnectToSource(result)
        return material

    def _texture(self, surface: Surface) -> str:
        if surface not in self._textures:
            png = surface.png()
            digest = hashlib.sha256(png).hexdigest()[:8]
            self._textures[surface] = f"{self._name}-{digest}.png", png
        name, _ = self._textures[surface]
        return name


def _shaded_faces(surface: Surface) -> list[tuple[np.ndarray, Vt.IntArray]]:
    """A textured surface's faces by their shade, since USD cannot multiply by vertex colours."""
    if surface.texture is None or surface.shades is None:
        return []
    exact = surface.shades[surface.triangles].mean(axis=1)
    shades, which = np.unique(exact, axis=0, return_inverse=True)
    if len(shades) > _MOST_SHADES:
        coarse = np.rint(np.sqrt(exact) * 3) ** 2 / 9
        shades, which = np.unique(coarse, axis=0, return_inverse=True)
    return [
        (shade, Vt.IntArray.FromNumpy(np.flatnonzero(which == number).astype("i4")))
        for number, shade in enumerate(shades)
    ]


def _vectors(values: Any) -> Vt.Vec3fArray:
    """(N, 3) numbers as USD holds them."""
    return Vt.Vec3fArray.FromNumpy(np.ascontiguousarray(values, np.float32))


def _matrix(centre: Any, rotation: Any, scale: Any) -> Gf.Matrix4d:
    x, y, z, w = map(float, rotation)
    place = Gf.Matrix4d().SetRotate(Gf.Quatd(w, x, y, z)).SetTranslateOnly([*map(float, centre)])
    return Gf.Matrix4d().SetScale(Gf.Vec3d(*scale)) * place
