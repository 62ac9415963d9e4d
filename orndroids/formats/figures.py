"""What a formation can show: text, a picture, a model or a table of points."""

import re
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from font_source_sans_pro import font_files_ttf
from PIL import Image, ImageOps

from orndroids.base.errors import InputError
from orndroids.base.files import Stamp, file_stamp
from orndroids.base.text import printable
from orndroids.formats.meshes.asset import Asset, face_normals
from orndroids.formats.meshes.folder import as_rgba
from orndroids.formats.meshes.height_map import open_picture, picture_bytes
from orndroids.formats.meshes.loading import MODEL_SUFFIXES, load_model, naming_file

if TYPE_CHECKING:
    from orndroids.formats.tracks.table import TextTable

_PICTURE_SUFFIXES = ".png", ".jpg", ".jpeg", ".webp", ".gif", ".bmp", ".tga", ".tif", ".tiff"
_TABLE_SUFFIXES = ".csv", ".tsv", ".txt", ".dat", ".xyz"
_MAX_TABLE_BYTES = 10_000_000
_LONGEST_SIDE = 1024  # pixels, to which a picture is scaled down
_EM, _LINE_HEIGHT = 96, 1.15  # pixels, and ems
_CONTRAST = 0.3  # Ink differs from the background by this share of the most that anything does.
_MODEL_SAMPLES = 200_000


@dataclass(frozen=True, eq=False)
class Figure:
    """Points that cover a figure densely, or that are a table's own."""

    points: np.ndarray  # (n, 3). A drawing has x to the right, y up and z = 0.
    colours: np.ndarray | None = None  # (n, 3) bytes
    is_drawing: bool = False  # Whether it is laid down in a level world.
    is_table: bool = False
    pixel: float = 0.0  # The width of the square that each point stands for.


@lru_cache(maxsize=32)
def text_figure(text: str) -> Figure:
    """Lines of text in any script, each centred. Letters are white, and emoji are in colour."""
    from orndroids.base.shaping import shape

    font = Path(font_files_ttf["SourceSansProSemibold"])
    all_points, all_colours = [], []
    for number, line in enumerate(text.split("\n")):
        if not printable(line).strip():
            continue
        picture, (_, baseline) = shape(printable(line).strip(), font).picture(_EM, (255, 255, 255))
        pixels = np.asarray(picture)
        ink = pixels[..., 3] >= 128
        origin = picture.width / 2, number * _LINE_HEIGHT * _EM - baseline, 0
        all_points.append(_places_of(ink) - origin)
        all_colours.append(pixels[ink, :3])
    if not sum(map(len, all_points)):
        raise InputError("it has nothing to see. Write some letters.")
    return Figure(np.vstack(all_points), np.vstack(all_colours), is_drawing=True, pixel=1)


def file_figure(file: str, in_colour: bool) -> Figure:
    """A picture, a model or a table: the same object until the file changes."""
    path = Path(file)
    suffix = path.suffix.lower()
    if suffix in MODEL_SUFFIXES:
        return _model_figure(load_model(path))
    if suffix in _PICTURE_SUFFIXES:
        return _picture_figure(path, in_colour, file_stamp(path))
    if suffix in _TABLE_SUFFIXES:
        return _table_figure(path, file_stamp(path))
    raise InputError(
        f"{path}: a formation is a picture (PNG, JPEG, WebP, GIF, BMP or TIFF), a model (glTF, "
        "GLB, OBJ or STL) or a CSV of x, y, z. Save it as one of those."
    )


# Pictures.


@lru_cache(maxsize=16)
def _picture_figure(path: Path, in_colour: bool, _: Stamp) -> Figure:
    with naming_file(path):
        image = open_picture(picture_bytes(str(path)))
        upright = ImageOps.exif_transpose(image) if image.format != "TIFF" else image
        rgba = as_rgba(upright, max(upright.size))
        rgba.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE), Image.Resampling.BOX)
        pixels = np.asarray(rgba)
        ink = _ink(pixels, in_colour)
        if not ink.any():
            raise InputError("all of it is transparent. Draw something in it.")
    return Figure(_places_of(ink), pixels[ink, :3], is_drawing=True, pixel=1)


def _ink(pixels: np.ndarray, in_colour: bool) -> np.ndarray:
    """(H, W) what stands out from the background, which is clear or has the border's colour."""
    alpha = pixels[..., 3]
    is_solid = alpha > alpha.max() / 2
    if is_solid.mean() < 0.98:
        return is_solid
    rgb = pixels[..., :3].astype(np.int16)
    edges = np.s_[0, :], np.s_[-1, :], np.s_[:, 0], np.s_[:, -1]
    border = np.vstack([rgb[edge] for edge in edges])
    # Ink may run along much of the border, but seldom into the corners too.
    corners = rgb[[0, 0, -1, -1], [0, -1, 0, -1]].repeat(len(border) // 8, axis=0)
    background = np.median(np.vstack([border, corners]), axis=0)
    contrast = np.abs(rgb - background).max(axis=2)
    ink = contrast > _CONTRAST * contrast.max()
    has_background = np.concatenate([ink[edge] for edge in edges]).mean() < 0.25
    is_all_figure = not ink.any() or (in_colour and not has_background)  # As a flag or a photo is.
    return is_solid if is_all_figure else ink & is_solid


def _places_of(ink: np.ndarray) -> np.ndarray:
    rows, columns = ink.nonzero()
    return np.column_stack([columns, -rows, np.zeros(len(rows))])


# Models.


@lru_cache(maxsize=8)
def _model_figure(asset: Asset) -> Figure:
    """Points spread over its faces by area, but for the holes in its texture."""
    random = np.random.default_rng(0)
    areas = np.cumsum(np.linalg.norm(face_normals(asset.vertices, asset.faces), axis=1))
    shares = (np.arange(_MODEL_SAMPLES) + 0.5) / _MODEL_SAMPLES
    corners = asset.faces[np.searchsorted(areas, shares * areas[-1])]
    weights = random.dirichlet((1, 1, 1), _MODEL_SAMPLES)[..., None]
    points, colours, uv = (
        (values[corners] * weights).sum(axis=1)
        for values in (asset.vertices, asset.colours, asset.uv)
    )
    texels = np.full((len(points), 4), 255)
    if asset.texture is not None:
        height, width, _ = asset.texture.shape
        columns, rows = np.floor(uv * (width, height)).astype(int).T
        texels = asset.texture[rows % height, columns % width]
    shown = texels[:, 3] >= min(128, texels[:, 3].max())
    colours = np.rint(colours * texels[:, :3]).astype(np.uint8)
    return Figure(points[shown], colours[shown] if asset.coloured else None)


# Tables.


@lru_cache(maxsize=16)
def _table_figure(path: Path, _: Stamp) -> Figure:
    from orndroids.formats.streams import check_readable
    from orndroids.formats.tracks.table import TextTable, decimal_mark, read_numbers

    check_readable(path)
    if path.stat().st_size > _MAX_TABLE_BYTES:
        raise InputError(f"{path}: larger than the limit of {_MAX_TABLE_BYTES / 1e6:g} MB.")
    with path.open("rb") as file:
        if file.read(2) == b"\x1f\x8b":  # It might unpack to any size.
            raise InputError(f"{path}: it is compressed with gzip. Unpack it first.")
    table = TextTable(path, {})
    columns = _read_axes(table)
    if table.cut_short:
        raise InputError(f"{path}: the last row is cut short. Complete it or remove it.")
    mark = decimal_mark(table, list(columns.values()))
    points = np.zeros((len(table.lines), 3))
    for axis, column in columns.items():
        points[:, axis] = read_numbers(table, column, mark, limit=1e6)
        if (is_missing := np.isnan(points[:, axis])).any():
            raise table.fault(column, is_missing.argmax(), "which is no number. Fill it in.")
    return Figure(points, is_drawing=list(columns) == [0, 1], is_table=True)


def _read_axes(table: "TextTable") -> dict[int, int]:
    """Read the column of each axis that a table has: by its heading, or else by its place."""
    from orndroids.formats.tracks.header import find_candidates

    found = find_candidates(table.where, table.names, {}, {})
    named = {axis: found[name][0] for axis, name in enumerate("xyz") if name in found}
    columns = named or {place: [place] for place in range(len(table.names))}
    table.read(column for alike in columns.values() for column in alike)
    columns = {axis: alike for axis, alike in columns.items() if not table.is_empty(alike[0])}
    if len(columns) < 2 or max(columns) > 2 or any(len(alike) > 1 for alike in columns.values()):
        fault = "it is not clear which columns to use. Head them x, y and z."
        raise InputError(f"{table.where}: {fault}")
    skipped = [row[0] for row in (*table.above, table.names)]  # It looks like a comment.
    if not named and any(re.fullmatch("#[A-Z/0]+[!?]|#N/A", cell) for cell in skipped):
        raise InputError(f"{table.path}: its first row holds a spreadsheet's error. Fix it.")
    return {axis: alike[0] for axis, alike in columns.items()}
