"""The materials of an OBJ, from its MTL files."""

import re
from functools import cache
from typing import NamedTuple

import numpy as np
from PIL import Image

from orndroids.core.files import decode
from orndroids.models.asset import CLEAR, Part
from orndroids.models.atlas import Texture, Wrap
from orndroids.models.folder import Folder
from orndroids.models.pictures import with_holes

Material = dict[str, str]  # the rest of each line, by its keyword in lower case

_MOST_LIBRARIES = 100
_COMMENT = re.compile(r"(^|\s+)#.*")
_NUMBER = r"[-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d+)?"
_MAP_OPTION = re.compile(
    rf"(?<!\S)-(?:(o|s|t|mm)((?:\s+{_NUMBER}){{1,3}})"
    r"|(blendu|blendv|bm|boost|cc|clamp|colorspace|imfchan|texres|type)\s+(\S+))(?!\S)",
    re.IGNORECASE,
)


class _Map(NamedTuple):
    """What a line such as map_Kd says."""

    file: str
    scale: np.ndarray
    offset: np.ndarray
    wrap: Wrap


class Libraries:
    """Paints parts. Only the pictures that they use are read, each of them once."""

    def __init__(self, obj: str, folder: Folder) -> None:
        self._folder = folder
        self._picture = cache(self._read_picture)
        self._texture = cache(self._make_texture)
        self._materials: dict[str, Material] = {}
        lines = dict.fromkeys(re.findall(r"(?m)^[ \t]*mtllib[ \t]+(.*\S)", obj))
        names = (name for line in list(lines)[:_MOST_LIBRARIES] for name in self._files(line))
        for name in list(dict.fromkeys(names))[:_MOST_LIBRARIES]:
            if (data := folder.optional(name)) is None:
                continue
            if not (materials := _parsed(decode(data))):
                folder.warn(f'"{name[:200]}" holds no materials. Export it again.')
            # The first library that has a material is the one that counts.
            self._materials = materials | self._materials
            folder.limits.check(parts=len(self._materials))
        self._by_plain_name = {_plain(name): each for name, each in self._materials.items()}

    def _files(self, line: str) -> list[str]:
        """The libraries on one line. Spaces part them, but exporters leave spaces in names too."""
        line = line.replace("\\ ", " ")
        if self._folder.find(line):
            return [line]
        if names := re.findall(r"(?i)[\s\"]*(.+?\.mtl)(?:[\s\"]|$)", line[:10_000]):
            return names
        return _COMMENT.sub("", line).split()

    def _material(self, name: str) -> Material:
        for material in self._materials.get(name), self._by_plain_name.get(_plain(name)):
            if material is not None:
                return material
        if self._materials and name not in ("", "(null)", "None", "default"):
            self._folder.warn(f'its material "{name[:200]}" is in no MTL file, and is left white.')
        return {}

    def paint(self, part: Part, name: str) -> None:
        """Give a part a material's colour, texture and transparency."""
        material = self._material(name)
        colour = self._numbers(material, "kd")
        if colour is not None:
            part.colours = np.resize(colour, 3) / (255 if colour.max() > 2 else 1)
        colours, holes = (_map(material.get(key, "")) for key in ("map_kd", "map_d"))
        if part.uv is not None:
            placing = colours if colours.file else holes
            part.texture = self._texture(colours.file, holes.file, placing.wrap)
            part.uv = (part.uv * placing.scale + placing.offset) * (1, -1) + (0, 1)
            if self._picture(colours.file):
                # Exporters write a grey or a black beside a texture, and mean nothing by it.
                part.colours = None
        part.opaque = bool(holes.file) or self._opacity(material) >= CLEAR

    def _opacity(self, material: Material) -> float:
        """From d if there is one, since programs disagree about Tr."""
        if (opacity := self._numbers(material, "d")) is not None:
            return float(opacity[0])
        transparency = self._numbers(material, "tr")
        return 1 if transparency is None else 1 - float(transparency[0])

    def _numbers(self, material: Material, key: str) -> np.ndarray | None:
        """Those on a line. None if there is no such line, and with a notice if it has others."""
        words = _COMMENT.sub("", material.get(key, "")).removeprefix("-halo").split()
        try:
            return _floats(words[:3]) if words else None
        except ValueError:
            line = f"{key.capitalize()} {material[key][:60]}"
            self._folder.warn(f'"{line}" in its MTL file is left out. Give plain numbers.')
            return None

    def _make_texture(self, colours: str, holes: str, wrap: Wrap) -> Texture | None:
        image, mask = self._picture(colours), self._picture(holes)
        if mask and mask is not image:
            alpha = mask.getchannel("A")
            if alpha.getextrema() == (255, 255):
                alpha = mask.convert("L")
            image = with_holes(image or Image.new("RGBA", mask.size, "white"), alpha, 0.5)
        elif image:
            # Some programs leave an alpha channel that they never filled.
            alpha = image.getchannel("A")
            image = with_holes(image, alpha, 0.5 if np.asarray(alpha).max() >= 128 else 0)
        return Texture(image, (wrap, wrap)) if image else None

    def _read_picture(self, name: str) -> Image.Image | None:
        if not name:
            return None
        if not self._folder.find(name):
            name = _COMMENT.sub("", name).strip('"')
        data = self._folder.optional(name)
        return None if data is None else self._folder.picture(data)


def _parsed(text: str) -> dict[str, Material]:
    materials: dict[str, Material] = {}
    material: Material = {}
    for key, rest in re.findall(r"(?m)^[ \t]*(\w+)(?:[ \t]+(.*))?$", text.replace("\\\n", " ")):
        if key.lower() == "newmtl":
            material = materials.setdefault(" ".join(rest.split()), {})
        else:
            material[key.lower()] = rest.strip()
    return materials


def _plain(name: str) -> str:
    """A material's name without case or a comment. 3ds Max's own names are like "Material #25"."""
    return re.sub(r"\s+#(?!\d+$).*", "", name).casefold()


def _floats(words: list[str]) -> np.ndarray:
    """Exporters write decimal commas where their computer's language has them."""
    return np.array([word.replace(",", ".") for word in words], float)


def _map(line: str) -> _Map:
    scale, offset, clamped = np.ones(2), np.zeros(2), False
    for vector, numbers, option, word in _MAP_OPTION.findall(line):
        if vector.lower() in ("s", "o"):
            values = _floats(numbers.split()[:2])
            (scale if vector.lower() == "s" else offset)[: len(values)] = values
        elif option.lower() == "clamp":
            clamped = word.lower() == "on"
    file = _MAP_OPTION.sub("", line).strip()
    return _Map(file, scale, offset, "clamp" if clamped else "repeat")
