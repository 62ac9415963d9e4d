"""Rewriting the lines of an OBJ that trimesh would misread.

It fills the hollow of a concave polygon, such as the side of an arch, counts negative indices from
the end of the file, skips lines that are indented or have tabs, and drops the texture coordinates
of a whole material if one face has none.
"""

import re

import numpy as np

from orndroids.models.limits import MAX_CORNERS, MAX_VERTICES, Limits, check_count

# On lines of their own, and after vertices and faces. The name of a material may hold a #.
_COMMENTS = re.compile(r"(?m)^([ \t]*(?:[vf][^#\n]*)?)#.*")


def tidied(text: str, limits: Limits) -> tuple[str, list[str]]:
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
    for line in _COMMENTS.sub(r"\1", text).replace("\\\n", " ").split("\n"):
        key, *words = line.split() or [""]
        if key == "f" and len(words) > 2:
            check_count(len(words), MAX_CORNERS, "corners to a face")
            if (triangles := triangles + len(words) - 2) > limits.triangles:
                limits.check(triangles)
            if "-" in line:
                words = [_from_start(corner, counts) for corner in words]
            if words[0].endswith("/"):
                words = [corner.rstrip("/") for corner in words]
            if (kind := (material, words[0].count("/"), "//" in words[0])) != group:
                group = kind
                lines.append(f"usemtl {groups.setdefault(group, len(groups))}")
            polygons.setdefault(len(words), []).append(len(lines))
        elif key in counts:
            counts[key] += 1
            points += [words[:3]] * (key == "v")
        else:
            material = " ".join(words) if key == "usemtl" else material
            continue
        lines.append(" ".join((key, *words)))

    places = np.array(points, float) if polygons.keys() - {3} else np.zeros(0)
    for rows in (rows for sides, rows in polygons.items() if sides > 3):
        indices = [[int(c.partition("/")[0]) - 1 for c in lines[row].split()[1:]] for row in rows]
        outlines = _flattened(places[indices])
        concave = (_turns(outlines) < 0).any(axis=1)
        for row, outline in zip(np.array(rows)[concave], outlines[concave], strict=True):
            corners = np.array(lines[row].split()[1:])
            lines[row] = "\n".join("f " + " ".join(corners[ear]) for ear in _ears(outline))
    return "\n".join(lines), [name for name, *_ in groups]


def _from_start(corner: str, counts: dict[str, int]) -> str:
    pairs = zip(corner.split("/"), counts.values(), strict=False)
    return "/".join(str(count + 1 + int(at)) if at.startswith("-") else at for at, count in pairs)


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
    return _side(np.roll(outline, 1, axis=-1), outline, np.roll(outline, -1, axis=-1))


def _ears(outline: np.ndarray) -> list[list[int]]:
    """Triangles, by cutting off one convex corner after another that holds no other corner."""
    left, ears, at, tries = list(range(len(outline))), [], 0, 0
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
        elif (tries := tries + 1) > len(left):  # It crosses itself, so no cut is right.
            break
        at = (at + 1) % len(left)
    return ears + [[left[0], *left[i : i + 2]] for i in range(1, len(left) - 1)]
