"""Meshes and materials on a USD stage."""

import hashlib
import re
from pathlib import Path
from typing import Any

import numpy as np
from pxr import Sdf, Usd, UsdGeom, UsdShade, Vt

from orndroids.core.outputs import replacing
from orndroids.export.surfaces import Colour, Surface

_TYPES = Sdf.ValueTypeNames
_MOST_SHADES = 64  # of one textured surface, each of which needs a material


class UsdModels:
    """A texture is a PNG beside the file. Its name comes from its contents, so it replaces none."""

    def __init__(self, stage: Usd.Stage, name: str) -> None:
        self._stage, self._name = stage, re.sub(r"[^\w-]", "_", name)
        self._materials: dict[tuple[Surface, Colour], UsdShade.Material] = {}
        self._textures: dict[Surface, tuple[str, bytes]] = {}
        UsdGeom.Scope.Define(stage, "/Flight/Materials")

    def define(self, path: str, surfaces: list[Surface], colour: int = 0, pose: int = 0) -> Any:
        """A transform over some surfaces, on an Orn of a packed colour."""
        model = UsdGeom.Xform.Define(self._stage, path)
        for index, surface in enumerate(surfaces):
            mesh = UsdGeom.Mesh.Define(self._stage, f"{path}/surface_{index}")
            points, paint = surface.points[pose], surface.painted(colour)
            mesh.CreateSubdivisionSchemeAttr(UsdGeom.Tokens.none)
            mesh.CreateDoubleSidedAttr(surface.two_sided)
            mesh.CreatePointsAttr(vectors(points))
            mesh.CreateNormalsAttr(vectors(surface.normals[pose]))
            mesh.CreateExtentAttr(vectors([points.min(axis=0), points.max(axis=0)]))
            mesh.CreateFaceVertexCountsAttr(Vt.IntArray(len(surface.triangles), [3]))
            corners = Vt.IntArray.FromNumpy(surface.triangles.ravel().astype("i4"))
            mesh.CreateFaceVertexIndicesAttr(corners)
            if surface.shades is None:
                mesh.CreateDisplayColorAttr([paint])
            else:
                mesh.CreateDisplayColorPrimvar("vertex").Set(vectors(surface.shades * paint))
            if surface.uv is not None:
                upward = Vt.Vec2fArray.FromNumpy((surface.uv * (1, -1) + (0, 1)).astype("f4"))
                primvars = UsdGeom.PrimvarsAPI(mesh)
                primvars.CreatePrimvar("st", _TYPES.TexCoord2fArray, "vertex").Set(upward)
            self._bind(mesh.GetPrim(), surface, paint)
            for number, (shade, faces) in enumerate(_shaded_faces(surface)):
                binding = UsdShade.MaterialBindingAPI(mesh)
                subset = binding.CreateMaterialBindSubset(f"part_{number}", faces)
                self._bind(subset.GetPrim(), surface, tuple(np.multiply(shade, paint).tolist()))
        return model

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
                **dict.fromkeys(("wrapS", "wrapT"), (_TYPES.Token, "repeat")),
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
            self._textures[surface] = f"{self._name}-{hashlib.sha256(png).hexdigest()[:8]}.png", png
        return self._textures[surface][0]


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


def vectors(values: Any) -> Vt.Vec3fArray:
    """(N, 3) numbers as USD holds them."""
    return Vt.Vec3fArray.FromNumpy(np.ascontiguousarray(values, np.float32))
