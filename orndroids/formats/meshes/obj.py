"""Wavefront OBJ and STL, through trimesh."""

import io
import re
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from orndroids.base.errors import InputError, import_extra
from orndroids.base.files import decode
from orndroids.formats.meshes.asset import CLEAR, Asset, Part, join
from orndroids.formats.meshes.atlas import Texture, Wrap
from orndroids.formats.meshes.folder import (
    MAX_CORNERS,
    MAX_VERTICES,
    Folder,
    MeshLimits,
    check_count,
    with_holes,
)

_Material = dict[str, str]  # the rest of each line, by its keyword in lower case

_MOST_LIBRARIES = 100
_MTL_COMMENT = re.compile(r"(^|\s+)#.*")
_NUMBER = r"[-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d+)?"
_MAP_OPTION = re.compile(
    rf"(?<!\S)-(?:(o|s|t|mm)((?:\s+{_NUMBER}){{1,3}})"
    r"|(blendu|blendv|bm|boost|cc|clamp|colorspace|imfchan|texres|type)\s+(\S+))(?!\S)",
    re.IGNORECASE,
)

# On lines of their own, and after vertices and faces. The name of a material may hold a #.
_OBJ_COMMENTS = re.compile(r"(?m)^([ \t]*(?:[vf][^#\n]*)?)#.*")


def read_obj(data: bytes, folder: Folder) -> Asset:
    """An OBJ file, with the colours and textures of its MTL files."""
    obj = import_extra("trimesh.exchange.obj", "models", "Reading OBJ")
    text = "\n" + decode(data)
    geometry, materials = _tidied(text, folder.limits)
    libraries = _Libraries(text, folder)

    # trimesh is shown only the materials' numbers, and so opens no file itself.
    names = {"names": "".join(f"newmtl {number}\n" for number in range(len(materials)))}
    parts = []
    for mesh in _meshes(obj.load_obj(io.StringIO("mtllib names\n" + geometry), resolver=names)):
        corners, visual = np.asarray(mesh["faces"]), mesh["visual"]
        fans = [corners[:, [0, i, i + 1]] for i in range(1, corners.shape[1] - 1)]
        part = Part(mesh["vertices"], np.vstack(fans), mesh.get("vertex_normals"))
        if visual.uv is not None and len(visual.uv) == len(part.vertices):
            part.uv = visual.uv[:, :2]
        libraries.paint(part, materials[int(visual.material.name)])
        if (colours := mesh.get("vertex_colors")) is not None:
            part.colours = colours[:, :3] / (255 if colours.max() > 1.5 else 1)
        parts.append(part)
    if not any(part.opaque for part in parts):  # Some programs write opacity the other way round.
        for part in parts:
            part.opaque = True
    return join(parts, {})


def read_stl(data: bytes, folder: Folder) -> Asset:
    """An STL file, in binary or text."""
    stl = import_extra("trimesh.exchange.stl", "models", "Reading STL")
    count, start = int.from_bytes(data[80:84], "little"), decode(data[:200])
    if len(data) >= 84 + 50 * count:
        data = data[: 84 + 50 * count]  # Some writers pad the end.
    elif start.lstrip().lower().startswith("solid") and "\0" not in start:
        data = decode(data).lower().encode()
        count = data.count(b"endfacet")
    else:
        raise InputError("it is cut short, or is not STL. Copy it or export it again.")
    folder.limits.check(triangles=count)
    parts = []
    for mesh in _meshes(stl.load_stl(io.BytesIO(data))):
        corners = np.asarray(mesh["vertices"], "f4")[mesh["faces"]].reshape(-1, 3)
        corners = corners + 0.0  # This makes -0 into 0, whose bytes are compared below.
        colours = _stl_colours(data[:80], mesh.get("face_attributes", {}).get("stl"))
        # Every triangle has corners of its own, and is smooth only once it shares them.
        rows = corners if colours is None else np.hstack([corners, colours.repeat(3, axis=0)])
        as_bytes = rows.view(f"V{rows[:1].nbytes}")[:, 0]
        _, kept, faces = np.unique(as_bytes, return_index=True, return_inverse=True)
        paint = None if colours is None else rows[kept, 3:]
        parts.append(Part(corners[kept], faces.reshape(-1, 3), colours=paint))
    return join(parts, {})


def _meshes(loaded: dict[str, Any]) -> list[dict[str, Any]]:
    meshes = loaded["geometry"].values() if "geometry" in loaded else [loaded]
    return [mesh for mesh in meshes if len(mesh.get("faces", ()))]


def _stl_colours(header: bytes, words: np.ndarray | None) -> np.ndarray | None:
    """(F, 3) from the two spare bytes of a binary STL's triangles, in either convention."""
    if words is None:
        return None
    channels = ((words[:, None] >> np.array([0, 5, 10])) & 31) / 31  # five bits each
    flagged = words[:, None] >= 1 << 15
    if whole := re.search(b"COLOR=(...)", header, re.DOTALL):  # Materialise
        own = ~flagged & words.any()
        return np.where(own, channels, np.array(list(whole[1])) / 255).astype("f4")
    if flagged.any():  # VisCAM and SolidView
        return np.where(flagged, channels[:, ::-1], 1).astype("f4")
    return None


# The materials of an OBJ, from its MTL files


class _Map(NamedTuple):
    """What a line such as map_Kd says."""

    file: str
    scale: np.ndarray
    offset: np.ndarray
    wrap: Wrap


class _Libraries:
    """Gives parts the materials of an OBJ's MTL files. Only the pictures in use are read, once."""

    def __init__(self, obj: str, folder: Folder) -> None:
        self._folder = folder
        self._picture = cache(self._read_picture)
        self._texture = cache(self._make_texture)
        self._materials: dict[str, _Material] = {}
        lines = _first_distinct(re.findall(r"(?m)^[ \t]*mtllib[ \t]+(.*\S)", obj))
        for name in _first_distinct([name for line in lines for name in self._files(line)]):
            data = folder.optional(name)
            if data is None:
                continue
            materials = _parse_mtl(decode(data))
            if not materials:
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
        return _MTL_COMMENT.sub("", line).split()

    def _material(self, name: str) -> _Material:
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
        colours, holes = _map(material.get("map_kd", "")), _map(material.get("map_d", ""))
        if part.uv is not None:
            placing = colours if colours.file else holes
            part.texture = self._texture(colours.file, holes.file, placing.wrap)
            uv = part.uv * placing.scale + placing.offset
            part.uv = uv * (1, -1) + (0, 1)  # OBJ counts v from the bottom.
            if self._picture(colours.file):
                # Exporters write a grey or a black beside a texture, and mean nothing by it.
                part.colours = None
        part.opaque = bool(holes.file) or self._opacity(material) >= CLEAR

    def _opacity(self, material: _Material) -> float:
        """A material's d if it has one, since programs disagree about Tr."""
        if (opacity := self._numbers(material, "d")) is not None:
            return float(opacity[0])
        transparency = self._numbers(material, "tr")
        return 1 if transparency is None else 1 - float(transparency[0])

    def _numbers(self, material: _Material, key: str) -> np.ndarray | None:
        """The numbers on a line. None if it is missing, or, with a notice, if it has words."""
        words = _MTL_COMMENT.sub("", material.get(key, "")).removeprefix("-halo").split()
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
            name = _MTL_COMMENT.sub("", name).strip('"')
        data = self._folder.optional(name)
        return None if data is None else self._folder.picture(data)


def _parse_mtl(text: str) -> dict[str, _Material]:
    materials: dict[str, _Material] = {}
    material: _Material = {}
    for key, rest in re.findall(r"(?m)^[ \t]*(\w+)(?:[ \t]+(.*))?$", text.replace("\\\n", " ")):
        if key.lower() == "newmtl":
            material = materials.setdefault(" ".join(rest.split()), {})
        else:
            material[key.lower()] = rest.strip()
    return materials


def _map(line: str) -> _Map:
    scale, offset, clamped = np.ones(2), np.zeros(2), False
    for vector, numbers, option, word in _MAP_OPTION.findall(line):
        if vector.lower() in ("s", "o"):
            values = _floats(numbers.split()[:2])
            target = scale if vector.lower() == "s" else offset
            target[: len(values)] = values
        elif option.lower() == "clamp":
            clamped = word.lower() == "on"
    file = _MAP_OPTION.sub("", line).strip()
    return _Map(file, scale, offset, "clamp" if clamped else "repeat")


def _plain(name: str) -> str:
    """A material's name without case or a comment. 3ds Max's own names are like "Material #25"."""
    return re.sub(r"\s+#(?!\d+$).*", "", name).casefold()


def _floats(words: list[str]) -> np.ndarray:
    """Exporters write decimal commas where their computer's language has them."""
    return np.array([word.replace(",", ".") for word in words], float)


def _first_distinct(items: list[str]) -> list[str]:
    return list(dict.fromkeys(items))[:_MOST_LIBRARIES]


# Rewriting the lines of an OBJ that trimesh would misread.
#
# It fills the hollow of a concave polygon, such as the side of an arch, counts negative indices
# from the end of the file, skips lines that are indented or have tabs, and drops the texture
# coordinates of a whole material if one face has none.


def _tidied(text: str, limits: MeshLimits) -> tuple[str, list[str]]:
    """An OBJ's vertices and faces, with positive indices and convex polygons, and its materials.

    The lines name each material by its place in that list.
    """
    limits.check(triangles=text.count("\nf"), parts=len(set(re.findall("\nusemtl.*", text))))
    check_count(text.count("\nv "), MAX_VERTICES, "vertices")
    lines: list[str] = []
    groups: dict[tuple[str, int, bool], int] = {}  # by material, and what their corners give
    material, group = "", None
    points: list[list[str]] = []
    counts = {"v": 0, "vt": 0, "vn": 0}
    polygons: dict[int, list[int]] = {}  # their lines, by how many corners they have
    triangles = 0
    for line in _OBJ_COMMENTS.sub(r"\1", text).replace("\\\n", " ").split("\n"):
        key, *words = line.split() or [""]
        if key == "f" and len(words) > 2:
            check_count(len(words), MAX_CORNERS, "corners to a face")
            triangles += len(words) - 2
            if triangles > limits.triangles:
                limits.check(triangles)
            if "-" in line:
                words = [_from_start(corner, counts) for corner in words]
            if words[0].endswith("/"):
                words = [corner.rstrip("/") for corner in words]
            kind = material, words[0].count("/"), "//" in words[0]
            if kind != group:
                group = kind
                lines.append(f"usemtl {groups.setdefault(group, len(groups))}")
            polygons.setdefault(len(words), []).append(len(lines))
        elif key in counts:
            counts[key] += 1
            if key == "v":
                points.append(words[:3])
        else:
            if key == "usemtl":
                material = " ".join(words)
            continue
        lines.append(" ".join((key, *words)))

    polygons.pop(3, None)
    if polygons:
        vertices = np.array(points, float)
        for rows in polygons.values():
            _split_concave(lines, rows, vertices)
    return "\n".join(lines), [name for name, *_ in groups]


def _from_start(corner: str, counts: dict[str, int]) -> str:
    """A corner such as -1/-1/-1, with its indices counted from the start of the file."""
    pairs = zip(corner.split("/"), counts.values(), strict=False)
    return "/".join(str(count + 1 + int(at)) if at.startswith("-") else at for at, count in pairs)


def _split_concave(lines: list[str], rows: list[int], vertices: np.ndarray) -> None:
    """Among the faces on some lines, all with as many corners, make triangles of the concave."""
    indices = []
    for row in rows:
        indices.append([int(corner.partition("/")[0]) - 1 for corner in lines[row].split()[1:]])
    outlines = _flattened(vertices[indices])
    concave = (_turns(outlines) < 0).any(axis=1)
    for row, outline in zip(np.array(rows)[concave], outlines[concave], strict=True):
        corners = np.array(lines[row].split()[1:])
        lines[row] = "\n".join("f " + " ".join(corners[ear]) for ear in _ears(outline))


def _flattened(polygons: np.ndarray) -> np.ndarray:
    """(P, n, 3) corners as (P, n) complex numbers that run anticlockwise."""
    polygons = polygons - polygons[:, :1]
    normals = np.cross(polygons, np.roll(polygons, -1, axis=1)).sum(axis=1)
    each, axis = np.arange(len(polygons)), np.abs(normals).argmax(axis=1)
    x, y = (polygons[each, :, (axis + step) % 3] for step in (1, 2))
    return x + 1j * y * np.sign(normals[each, axis])[:, None]


def _side(start: np.ndarray, end: np.ndarray, point: np.ndarray) -> np.ndarray:
    """Positive where a point is to the left of a line."""
    return ((end - start).conjugate() * (point - start)).imag


def _turns(outline: np.ndarray) -> np.ndarray:
    """Positive at each corner where an outline turns left."""
    return _side(np.roll(outline, 1, axis=-1), outline, np.roll(outline, -1, axis=-1))


def _ears(outline: np.ndarray) -> list[list[int]]:
    """Triangles, by cutting off one convex corner after another that holds no other corner."""
    left = list(range(len(outline)))
    ears = []
    at = tries = 0
    while len(left) > 3:
        ear = [left[(at + step) % len(left)] for step in (-1, 0, 1)]
        (a, b, c), others = outline[ear], outline[left]
        others = others[(others != a) & (others != b) & (others != c)]
        inside = (
            (_side(a, b, others) >= 0) & (_side(b, c, others) >= 0) & (_side(c, a, others) >= 0)
        )
        if _side(a, b, c) >= 0 and not inside.any():
            ears.append(ear)
            left.remove(ear[1])
            tries = 0
        else:
            tries += 1
            if tries > len(left):  # It crosses itself, so no cut is right.
                break
        at = (at + 1) % len(left)
    fan = [[left[0], left[i], left[i + 1]] for i in range(1, len(left) - 1)]
    return ears + fan
