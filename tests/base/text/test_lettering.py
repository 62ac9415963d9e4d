"""Lines in every script, the fonts that are found for them, and the notice when none is."""

import sys

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from orndroids.base import shaping
from orndroids.render.lettering import REGULAR, SEMIBOLD, Font, in_own_font
from tests.base.text.references import SAMPLES, blue_share, inked, likeness, needs_fonts, reference

WHITE = (255, 255, 255)
SCENE = """
numB = 4
look.colour_by = "state"
captions = ["{0}", "{0} 2"]
places."{0}" = {{ centre = [0, 0, 0], radius = 2 }}
tribes = [{{ name = "{0} 3" }}, {{ name = "other" }}]
"""


def drawn(text, anchor="lm", path=REGULAR):
    image = Image.new("RGB", (1400, 200))
    Font(path, 64).draw(image, (700 if anchor[0] == "m" else 50, 100), text, WHITE, anchor)
    return image


@pytest.fixture
def use_fonts(monkeypatch):
    """Have the system seem to have only some font files."""

    def forget():
        for cached in (shaping._system_faces, shaping._best_face, shaping.shape):
            cached.cache_clear()

    def use(*files):
        monkeypatch.setattr(shaping, "font_files", lambda: list(files))
        monkeypatch.setattr(shaping, "_has_warned", False)
        forget()

    yield use
    forget()


@needs_fonts
@pytest.mark.parametrize("language", SAMPLES)
def test_each_script_is_drawn_as_its_own_font_draws_it(language):
    ours, theirs = drawn(SAMPLES[language][0]), reference(language)
    assert inked(ours).size == pytest.approx(inked(theirs).size, abs=3)
    assert likeness(ours, theirs) > 0.93
    if language in ("Arabic", "Hebrew", "Hindi"):  # The measure can tell unshaped text.
        assert likeness(ours, reference(language, layout=ImageFont.Layout.BASIC)) < 0.7


@needs_fonts
@pytest.mark.parametrize(
    ("written", "seen"),
    [
        (["Chinese", "Hebrew", "Arabic", "Hindi"], ["Chinese", "Arabic", "Hebrew", "Hindi"]),
        (["Hebrew", "Chinese", "Hindi", "Arabic"], ["Arabic", "Chinese", "Hindi", "Hebrew"]),
    ],
)
def test_scripts_share_a_line_in_reading_order(written, seen):
    line = inked(drawn((6 * " ").join(SAMPLES[language][0] for language in written)))
    columns = np.flatnonzero(np.any(line, axis=0))
    parts = np.split(columns, np.flatnonzero(np.diff(columns) > 50) + 1)
    for language, part in zip(seen, parts, strict=True):
        words = line.crop((part[0], 0, part[-1] + 1, line.height))
        assert likeness(words, reference(language)) > 0.9


@needs_fonts
@pytest.mark.parametrize("anchor", ["lm", "la", "mm"])
def test_latin_words_keep_their_place_beside_other_scripts(anchor):
    latin, shaped = drawn("Hello", anchor), drawn("Hello\u200e", anchor)
    assert shaped.getbbox() == pytest.approx(latin.getbbox(), abs=1)


@needs_fonts
def test_emoji_are_in_colour_and_sequences_are_one_picture():
    assert blue_share(drawn("🐦").crop((50, 60, 130, 140))) > 0.2
    length = Font(REGULAR, 64).length
    assert length("👨‍👩‍👧") == length("🇯🇵") == length("👍🏽") == length("🐦")


def test_layered_emoji_are_drawn_and_other_files_are_passed_over(use_fonts, tmp_path):
    """Windows's emoji are layers of outlines, and not pictures."""
    from fontTools.fontBuilder import FontBuilder
    from fontTools.pens.ttGlyphPen import TTGlyphPen

    def block(bottom, top):
        pen = TTGlyphPen(None)
        pen.moveTo((0, bottom))
        for corner in (0, top), (1000, top), (1000, bottom):
            pen.lineTo(corner)
        pen.closePath()
        return pen.glyph()

    glyphs = {".notdef": block(0, 1), "bird": block(0, 1000)}
    glyphs |= {"upper": block(500, 1000), "lower": block(0, 500)}
    builder = FontBuilder(1000)
    builder.setupGlyphOrder(list(glyphs))
    builder.setupCharacterMap({ord("🐦"): "bird"})
    builder.setupGlyf(glyphs)
    builder.setupHorizontalMetrics(dict.fromkeys(glyphs, (1000, 0)))
    builder.setupHorizontalHeader()
    builder.setupCOLR({"bird": [("upper", 0), ("lower", 1)]})
    builder.setupCPAL([[(1, 0, 0, 1), (0, 0, 1, 1)]])
    builder.save(tmp_path / "絵文字.ttf")
    (tmp_path / "cut.ttf").write_bytes(REGULAR.read_bytes()[:300])
    (tmp_path / "empty.ttf").touch()
    (tmp_path / "folder.ttf").mkdir()
    use_fonts(tmp_path / "gone.ttf", *tmp_path.iterdir())
    bird = drawn("🐦")
    bird = bird.crop(bird.getbbox())
    assert bird.size == (64, 64)
    assert [bird.getpixel((32, y)) for y in (16, 48)] == [(255, 0, 0), (0, 0, 255)]


@pytest.mark.parametrize(
    ("platform", "folder"),
    [
        ("win32", "Windows/Fonts"),
        ("win32", "AppData/Local/Microsoft/Windows/Fonts"),
        ("darwin", "Library/Fonts"),
        ("linux", ".local/share/fonts/mine"),
    ],
)
def test_fonts_are_found_without_fontconfig(platform, folder, tmp_path, monkeypatch):
    (tmp_path / folder).mkdir(parents=True)
    (font := tmp_path / folder / "A.TTF").touch()
    for name in ("HOME", "USERPROFILE", "PATH"):
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.setenv("WINDIR", str(tmp_path / "Windows"))
    monkeypatch.setattr(sys, "platform", platform)
    assert font in shaping.font_files()


def test_with_no_font_one_notice_names_the_text_and_the_fix(use_fonts, command, tmp_path):
    use_fonts()
    (tmp_path / "a.toml").write_text(SCENE.format("鸟群 سرب 🐦"), encoding="utf-8")
    said = command("render", "a.toml", "-o", "a.png", "--size", "320x240").stderr
    assert said.count("drawn as boxes") == 1
    assert "鸟群" in said
    assert "Noto" in said


def test_invisible_characters_need_no_font(use_fonts, caplog):
    use_fonts()
    assert inked(drawn("a\u200d\u200f\tb")).size == pytest.approx(inked(drawn("a b")).size, abs=1)
    assert not caplog.text


@pytest.mark.parametrize("path", [REGULAR, SEMIBOLD])
def test_what_our_font_has_is_left_to_pillow(path):
    from fontTools.ttLib import TTFont

    listed = TTFont(path).getBestCmap()
    assert [c for c in range(128, 0x2800) if in_own_font(chr(c)) != (c in listed)] == []
    words, theirs = "Möwe ×2, Стая Σμήνος Việt", Image.new("RGB", (1400, 200))
    ImageDraw.Draw(theirs).text((50, 100), words, WHITE, ImageFont.truetype(path, 64), "lm")
    assert np.array_equal(drawn(words, path=path), theirs)


def test_latin_text_neither_imports_the_shaper_nor_looks_for_fonts(process, tmp_path):
    (tmp_path / "a.toml").write_text(SCENE.format("Möwe × Стая"), encoding="utf-8")
    arguments = "render", "a.toml", "-o", "a.png", "--size", "320x240"
    done = process(*arguments, env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert "orndroids.render.lettering" in done.stderr
    assert "orndroids.base.shaping" not in done.stderr
    assert "uharfbuzz" not in done.stderr
