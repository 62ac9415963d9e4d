"""The colours, textures and transparency of glTF's materials."""

from functools import cache
from typing import Any

import numpy as np
from PIL import Image

from orndroids.models.asset import CLEAR, Part
from orndroids.models.atlas import Texture, Wrap
from orndroids.models.gltf_file import GltfFile, fetch
from orndroids.models.pictures import with_holes

_WRAPS: dict[int, Wrap] = {33071: "clamp", 33648: "mirror"}
_NEAREST = 9728
_BLACK = 0.02  # in linear light


class Materials:
    """Paints parts. Each picture is decoded once."""

    def __init__(self, file: GltfFile) -> None:
        self._file = file
        self._picture = cache(self._read_picture)
        self._texture = cache(self._make_texture)

    def paint(self, part: Part, primitive: dict[str, Any], copies: int) -> None:
        """Give so many copies of a primitive its colours, texture and transparency."""
        file, attributes = self._file, primitive["attributes"]
        material = file["materials"][primitive["material"]] if "material" in primitive else {}
        old = material.get("extensions", {}).get("KHR_materials_pbrSpecularGlossiness", {})
        new = material.get("pbrMetallicRoughness", {})
        factor = new.get("baseColorFactor") or old.get("diffuseFactor")
        base = new.get("baseColorTexture") or old.get("diffuseTexture")
        part.two_sided = bool(material.get("doubleSided"))

        def column(name: str) -> np.ndarray:
            return np.tile(file.array(attributes[name]), (copies, 1))

        rgba = np.ones((len(part.vertices), 4))
        if factor:
            rgba[:, : len(factor)] = factor
        if "COLOR_0" in attributes:
            colours = column("COLOR_0")
            rgba[:, : colours.shape[1]] *= colours
        light, alpha, use = rgba[:, :3], rgba[:, 3], base

        # Scans and cartoons are often black, with all their colour in what they give off.
        glow, glow_map = _emission(material), material.get("emissiveTexture")
        if glow.any() and light.max(initial=0) < _BLACK:
            light, use = light + glow, glow_map or base
        elif not base and not glow_map:
            light = light + glow
        if factor or "COLOR_0" in attributes:
            part.colours = _srgb(light)

        mode, cutoff = material.get("alphaMode"), 0.0
        if mode in ("MASK", "BLEND"):
            least = material.get("alphaCutoff", 0.5) if mode == "MASK" else CLEAR
            part.opaque = alpha >= least
            cutoff = least / alpha.max(initial=1e-9) if mode == "MASK" else 0.5

        if use and np.any(part.opaque):
            transform = use.get("extensions", {}).get("KHR_texture_transform", {})
            name = f"TEXCOORD_{transform.get('texCoord', use.get('texCoord', 0))}"
            if name in attributes:
                part.uv = _transformed(column(name), transform)
                holes = self._source(base) if base and cutoff else None
                sampling = self._sampling(use)
                part.texture = self._texture(self._source(use), *sampling, holes, round(cutoff, 2))

    def _source(self, use: dict[str, Any]) -> int | None:
        """The number of a texture's picture."""
        texture = self._file["textures"][use["index"]]
        return texture.get("extensions", {}).get("EXT_texture_webp", texture).get("source")

    def _sampling(self, use: dict[str, Any]) -> tuple[tuple[Wrap, Wrap], bool]:
        """How a texture wraps, and whether it is sharp."""
        texture = self._file["textures"][use["index"]]
        sampler = self._file["samplers"][texture["sampler"]] if "sampler" in texture else {}
        along_u, along_v = (_WRAPS.get(sampler.get(key, 0), "repeat") for key in ("wrapS", "wrapT"))
        return (along_u, along_v), sampler.get("magFilter") == _NEAREST

    def _make_texture(
        self,
        source: int | None,
        wrap: tuple[Wrap, Wrap],
        sharp: bool,
        holes: int | None,
        cutoff: float,
    ) -> Texture | None:
        """The colours of one picture, and the alpha of another or the same."""
        if not (image := self._picture(source)):
            return None
        mask = self._picture(holes)
        image = with_holes(image, (mask or image).getchannel("A"), cutoff if mask else 0)
        return Texture(image, wrap, sharp)

    def _read_picture(self, index: int | None) -> Image.Image | None:
        if index is None:
            return None
        file, image = self._file, self._file["images"][index]
        if "uri" not in image:
            return file.folder.picture(bytes(file.view(image["bufferView"])))
        data = fetch(image["uri"], file.folder.optional)
        return None if data is None else file.folder.picture(data)


def _emission(material: dict[str, Any]) -> np.ndarray:
    """(3,) in linear light. One that is brighter than white keeps its hue."""
    extension = material.get("extensions", {}).get("KHR_materials_emissive_strength", {})
    glow = np.array(material.get("emissiveFactor", (0, 0, 0)), float)
    glow *= extension.get("emissiveStrength", 1)
    return glow / max(glow.max(), 1)


def _srgb(light: np.ndarray) -> np.ndarray:
    return np.where(light > 0.0031308, 1.055 * light ** (1 / 2.4) - 0.055, 12.92 * light)


def _transformed(uv: np.ndarray, transform: dict[str, Any]) -> np.ndarray:
    sine, cosine = np.sin(transform.get("rotation", 0)), np.cos(transform.get("rotation", 0))
    turned = (uv * transform.get("scale", (1, 1))) @ [[cosine, -sine], [sine, cosine]]
    return turned + transform.get("offset", (0, 0))
