"""The base colours and textures of glTF's materials."""

from functools import cache
from typing import Any

import numpy as np
from PIL import Image

from orndroids.models.asset import Part
from orndroids.models.atlas import Texture, Wrap
from orndroids.models.gltf_file import GltfFile, fetch

_WRAPS: dict[int, Wrap] = {33071: "clamp", 33648: "mirror"}


class Materials:
    """Paints parts. Each picture is decoded once."""

    def __init__(self, file: GltfFile) -> None:
        self._file = file
        self._picture = cache(self._read_picture)
        self._texture = cache(self._make_texture)

    def paint(self, part: Part, primitive: dict[str, Any]) -> None:
        """Give a part the colours, texture and coordinates of its primitive."""
        file, attributes = self._file, primitive["attributes"]
        material = file["materials"][primitive["material"]] if "material" in primitive else {}
        old = material.get("extensions", {}).get("KHR_materials_pbrSpecularGlossiness", {})
        new = material.get("pbrMetallicRoughness", {})
        part.two_sided = bool(material.get("doubleSided"))

        factor = new.get("baseColorFactor") or old.get("diffuseFactor")
        if factor or "COLOR_0" in attributes:
            light = np.array((factor or [1, 1, 1])[:3], float)
            if "COLOR_0" in attributes:
                light = light * file.array(attributes["COLOR_0"])[:, :3]
            part.colours = np.where(
                light > 0.0031308, 1.055 * light ** (1 / 2.4) - 0.055, 12.92 * light
            )

        if use := new.get("baseColorTexture") or old.get("diffuseTexture"):
            transform = use.get("extensions", {}).get("KHR_texture_transform", {})
            name = f"TEXCOORD_{transform.get('texCoord', use.get('texCoord', 0))}"
            if name in attributes:
                part.uv = _transformed(file.array(attributes[name]), transform)
                opaque = material.get("alphaMode", "OPAQUE") == "OPAQUE"
                cutoff = 0 if opaque else material.get("alphaCutoff", 0.5)
                part.texture = self._texture(*self._sampling(use["index"]), round(cutoff, 2))

    def _sampling(self, index: int) -> tuple[int | None, tuple[Wrap, Wrap]]:
        """A texture's picture, and how it wraps."""
        texture = self._file["textures"][index]
        source = texture.get("extensions", {}).get("EXT_texture_webp", texture).get("source")
        sampler = self._file["samplers"][texture["sampler"]] if "sampler" in texture else {}
        along_u, along_v = (_WRAPS.get(sampler.get(key, 0), "repeat") for key in ("wrapS", "wrapT"))
        return source, (along_u, along_v)

    def _make_texture(
        self, source: int | None, wrap: tuple[Wrap, Wrap], cutoff: float
    ) -> Texture | None:
        if source is None or not (image := self._picture(source)):
            return None
        image = image.copy()
        image.putalpha(image.getchannel("A").point(lambda alpha: 255 * (alpha >= 255 * cutoff)))
        return Texture(image, wrap)

    def _read_picture(self, index: int) -> Image.Image | None:
        file, image = self._file, self._file["images"][index]
        if "uri" not in image:
            return file.folder.picture(bytes(file.view(image["bufferView"])))
        data = fetch(image["uri"], file.folder.optional)
        return None if data is None else file.folder.picture(data)


def _transformed(uv: np.ndarray, transform: dict[str, Any]) -> np.ndarray:
    sine, cosine = np.sin(transform.get("rotation", 0)), np.cos(transform.get("rotation", 0))
    turned = (uv * transform.get("scale", (1, 1))) @ [[cosine, -sine], [sine, cosine]]
    return turned + transform.get("offset", (0, 0))
