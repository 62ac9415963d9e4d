"""A line in any script, set by HarfBuzz in the system's fonts.

Import this only for text that the usual font lacks, so that Latin text pays nothing for it.
Pillow cannot do the job: it takes one font at a time, and joins letters only where the system has
FriBiDi, which macOS and Windows do not.
"""

import io
import locale
import logging
import math
import os
import re
import subprocess
import sys
import unicodedata
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import groupby
from pathlib import Path

import uharfbuzz as hb
from PIL import Image, ImageOps

from orndroids.base.text import characters, direction_levels, shorten

_EM = 2048  # Every font is scaled to this many units, so a line is shaped once for all sizes.
_GLYPH_TABLES = {"glyf", "CFF ", "CFF2", "CBDT", "sbix"}  # those that can be drawn
_INVISIBLE = re.compile("[\u061c\u200b-\u200f\ufe00-\ufe0f\U000e0020-\U000e01ef]")
_EMOJI_SELECTOR = "\ufe0f"

# These languages write many of the same characters in different ways.
_HAN_FAMILIES = {
    "Japanese": ("Noto Sans CJK JP", "Hiragino Sans", "Yu Gothic"),
    "Korean": ("Noto Sans CJK KR", "Apple SD Gothic Neo", "Malgun Gothic"),
    "Traditional": ("Noto Sans CJK TC", "PingFang TC", "Heiti TC", "Microsoft JhengHei"),
    "Simplified": ("Noto Sans CJK SC", "PingFang SC", "Hiragino Sans GB", "Microsoft YaHei"),
}
# What Windows and macOS use for their own menus, where the name does not give the script.
_MENU_FAMILIES = ("Segoe UI", "Nirmala UI", "Leelawadee UI", "Geeza Pro", "Thonburi")

_has_warned = False


class Face:
    """One font of a file, which is mapped into memory and read only as it is used."""

    def __init__(self, path: Path, face: hb.Face, weight: float | None) -> None:
        self.path, self.font = path, hb.Font(face)
        self.font.scale = _EM, _EM
        self.is_variable: bool = face.has_var_data
        if self.is_variable and weight:  # Left alone, some are hairline thin.
            self.font.set_variations({"wght": weight})
        names = hb.OTNameIdPredefined
        family = face.get_name(names.TYPOGRAPHIC_FAMILY) or face.get_name(names.FONT_FAMILY)
        self.family: str = family or path.stem
        self.weight: float = self.font.get_style_value(hb.StyleTag.WEIGHT)
        self.width: float = self.font.get_style_value(hb.StyleTag.WIDTH)
        self.is_italic = bool(self.font.get_style_value(hb.StyleTag.ITALIC))
        self.is_coloured = bool({"COLR", "CBDT", "sbix"} & set(face.table_tags))

    def has(self, character: str) -> bool:
        """Whether it has a glyph for each part of a character."""
        return all(self.font.get_nominal_glyph(ord(c)) for c in _INVISIBLE.sub("", character))


def font_files() -> list[Path]:
    """The system's fonts: those that fontconfig lists, or else those in the usual folders."""
    if sys.platform == "win32":
        folders = [
            Path(os.environ.get("WINDIR", "C:/Windows"), "Fonts"),
            Path.home() / "AppData/Local/Microsoft/Windows/Fonts",
        ]
    elif sys.platform == "darwin":
        folders = [Path(root, "Library/Fonts") for root in ("/System", "/", Path.home())]
    else:
        try:
            command = ["fc-list", "--format", "%{file}\n"]
            listed = subprocess.run(command, capture_output=True, check=True, timeout=60).stdout
            return sorted({Path(os.fsdecode(line)) for line in listed.splitlines()})
        except (OSError, subprocess.SubprocessError):
            roots = "/usr", "/usr/local", Path.home() / ".local"
            folders = [*(Path(root, "share/fonts") for root in roots), Path.home() / ".fonts"]
    return sorted(path for folder in folders for path in folder.rglob("*.*"))


@cache
def _faces_in(path: Path, weight: float | None = None) -> list[Face]:
    """Empty for a file that is unreadable, or not a font."""
    try:
        blob = hb.Blob.from_file_path(path)
    except hb.HarfBuzzError:
        return []
    faces = [hb.Face(blob, index) for index in range(hb.Face(blob).count)]
    return [Face(path, face, weight) for face in faces if _GLYPH_TABLES & set(face.table_tags)]


@cache
def _system_faces(weight: float) -> list[Face]:
    faces = [face for path in font_files() for face in _faces_in(path, weight)]
    # A font of last resort claims every character, and draws a box for each.
    return [face for face in faces if "lastresort" not in face.family.lower().replace(" ", "")]


@lru_cache(maxsize=1024)
def _best_face(wanted: frozenset[str], weight: float, han_language: str) -> Face | None:
    """The face that has the most of these characters. Of equals, a plain one made for them."""
    sample = max(wanted)
    script_name = unicodedata.name(sample[0], "?").split()[0]  # such as ARABIC
    is_east_asian = unicodedata.east_asian_width(sample[0]) in ("W", "F", "H")
    favoured = _HAN_FAMILIES[han_language] if is_east_asian else _MENU_FAMILIES

    def merit(face: Face) -> tuple[float, ...]:
        words = face.family.upper().split()
        return (
            sum(map(face.has, wanted)),
            face.is_coloured == _is_emoji(sample),
            not face.is_italic,
            face.family in favoured,
            script_name in words,
            "SANS" in words,
            -abs(face.width - 100),
            -len(words),  # Further words name a variant, such as Mono.
            -abs(face.weight - weight),
        )

    candidates = [face for face in _system_faces(weight) if any(map(face.has, wanted))]
    return max(candidates, key=merit, default=None)


@lru_cache(maxsize=4096)
def _script(character: str) -> str | None:
    """Its ISO 15924 code, or None for what all scripts share, such as digits and emoji."""
    buffer = hb.Buffer()
    buffer.add_str(character)
    buffer.guess_segment_properties()
    return buffer.script


def _is_emoji(character: str) -> bool:
    first = character[0]
    is_wide = unicodedata.east_asian_width(first) == "W" and "\u2300" < first < "\u2c00"
    return is_wide or "\U0001f1e6" <= first <= "\U0001faff" or _EMOJI_SELECTOR in character


def _han_language(scripts: list[str | None]) -> str:
    """A line's kana or Hangul show its language. With neither, the user's own is the best guess."""
    if "Hira" in scripts or "Kana" in scripts:
        return "Japanese"
    if "Hang" in scripts:
        return "Korean"
    user = locale.setlocale(locale.LC_CTYPE).lower()  # such as ja_jp, or on Windows japanese_japan
    if re.search("zh_tw|zh_hk|traditional", user):
        return "Traditional"
    return {"ja": "Japanese", "ko": "Korean"}.get(user[:2], "Simplified")


def _choose_faces(line: list[str], scripts: list[str | None], usual: Face) -> list[Face]:
    """Each script is set in one face if it can be, since letters of two faces do not join."""
    language = _han_language(scripts)
    by_script: dict[str | None, Face | None] = {}
    for script in set(scripts) - {None}:
        letters = frozenset(c for c, own in zip(line, scripts, strict=True) if own == script)
        if not all(map(usual.has, letters)):
            by_script[script] = _best_face(letters, usual.weight, language)

    chosen: list[Face] = []
    last = None  # the face of the latest letter
    for character, script in zip(line, scripts, strict=True):
        if script:
            last = by_script.get(script)
        if _is_emoji(character):
            likely = []
        elif script or character == " ":
            likely = [last, usual]
        else:
            likely = [usual, last]
        face = next((face for face in likely if face and face.has(character)), None)
        chosen.append(face or _best_face(frozenset([character]), usual.weight, language) or usual)
    return chosen


@dataclass(frozen=True)
class _Run:
    """Characters of one face, script and direction."""

    text: str
    face: Face
    level: int


def _runs(text: str, usual: Face) -> list[_Run]:
    """From left to right."""
    line = characters(text)
    scripts = [_script(character) for character in line]
    faces = _choose_faces(line, scripts, usual)
    for at in range(1, len(line)):
        scripts[at] = scripts[at] or scripts[at - 1]
    marked = zip(line, faces, direction_levels(line), scripts, strict=True)
    runs = [
        _Run("".join(each[0] for each in group), face, level)
        for (face, level, _), group in groupby(marked, key=lambda each: each[1:])
    ]
    for level in (2, 1):  # Rule L2 of the bidirectional algorithm.
        ordered: list[_Run] = []
        for turns, group in groupby(runs, key=lambda run: run.level >= level):
            stretch = list(group)
            ordered += reversed(stretch) if turns else stretch
        runs = ordered
    return runs


class Line:
    """A line's glyphs and their places, at any size."""

    def __init__(self, text: str, usual: Face) -> None:
        self._text = text
        self._glyphs: list[tuple[Face, int, int, int]] = []  # face, glyph, x, y
        self.faces: list[Face] = []  # the system's that it uses
        x = 0
        for run in _runs(text, usual):
            buffer = hb.Buffer()
            buffer.add_str(run.text)
            buffer.direction = "rtl" if run.level % 2 else "ltr"
            buffer.guess_segment_properties()
            hb.shape(run.face.font, buffer)
            for info, place in zip(buffer.glyph_infos, buffer.glyph_positions, strict=True):
                self._glyphs.append((run.face, info.codepoint, x + place.x_offset, place.y_offset))
                x += place.x_advance
            if run.face is not usual and run.face not in self.faces:
                self.faces.append(run.face)
        self.length = x / _EM  # in ems

    def warn_of_boxes(self) -> None:
        """Say so if no font has one of its characters, but only once, since the fix is the same."""
        global _has_warned
        if _has_warned or all(glyph for _, glyph, _, _ in self._glyphs):
            return
        _has_warned = True
        fix = "Install one that has them, such as one of the free Noto fonts, and start again."
        if sys.platform == "linux":
            fix += (
                " On Debian or Ubuntu, run:"
                " sudo apt install fonts-noto-core fonts-noto-cjk fonts-noto-color-emoji"
            )
        logging.getLogger("orndroids").warning(
            'Some characters, first in "%s", are drawn as boxes, since no font here has them. %s',
            shorten(self._text),
            fix,
        )

    def picture(self, size: float, ink: tuple[int, ...]) -> tuple[Image.Image, tuple[int, int]]:
        """An RGBA picture at `size` pixels to the em, and where in it the baseline starts."""
        self.warn_of_boxes()
        scale = size / _EM
        # There is room all round for marks and overhangs, and as much at the right as at the left.
        left, above, below = math.ceil(size / 2), math.ceil(1.6 * size), math.ceil(0.9 * size)
        width, height = math.ceil(self.length * size) + 2 * left, above + below
        outlines, coloured = hb.RasterDraw(), []
        outlines.extents = hb.RasterExtents(-left, -below, width, height, width)
        for face, glyph, x, y in self._glyphs:
            if not face.is_coloured:
                outlines.transform = scale, 0, 0, scale, x * scale, y * scale
                outlines.draw_glyph(face.font, glyph)
            elif (box := face.font.get_glyph_extents(glyph)) and box.width and box.height:
                corner = round((x + box.x_bearing) * scale), round((y + box.y_bearing) * scale)
                emoji = _coloured_glyph(face, glyph, scale, ink)
                coloured.append((emoji, (left + corner[0], above - corner[1])))
        picture = Image.new("RGBA", (width, height), ink[:3])
        mask = Image.frombytes("L", picture.size, outlines.render().buffer)
        picture.putalpha(ImageOps.flip(mask))  # HarfBuzz's rows run upward.
        for emoji, corner in coloured:
            picture.alpha_composite(emoji, corner)
        return picture, (left, above)


@lru_cache(maxsize=64)
def _coloured_glyph(face: Face, glyph: int, scale: float, ink: tuple[int, ...]) -> Image.Image:
    """An RGBA picture that fills the glyph's extents."""
    box = face.font.get_glyph_extents(glyph)
    size = max(round(box.width * scale), 1), max(round(-box.height * scale), 1)
    # HarfBuzz's wheels paint layers and gradients, but do not decode PNGs.
    if png := face.font.get_glyph_color_png(glyph).data:
        return Image.open(io.BytesIO(png)).convert("RGBA").resize(size, Image.Resampling.LANCZOS)
    paint = hb.RasterPaint()
    paint.foreground = hb.Color(*ink[:3], 255)
    paint.transform = scale, 0, 0, scale, -box.x_bearing * scale, -box.y_bearing * scale
    paint.extents = hb.RasterExtents(0, -size[1], *size, 4 * size[0])
    paint.paint_glyph(face.font, glyph)
    return ImageOps.flip(Image.frombytes("RGBA", size, paint.render().buffer, "raw", "BGRa"))


@lru_cache(maxsize=256)
def shape(text: str, usual_font: Path) -> Line:
    """A printable line, in the usual font where that will do, and elsewhere in the system's."""
    return Line(text, _faces_in(usual_font)[0])
