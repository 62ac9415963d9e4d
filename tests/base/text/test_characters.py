"""Cutting, wrapping and ordering text, with no fonts."""

import ctypes
import ctypes.util

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from orndroids.base.text import characters, direction_levels, printable, shorten, width, wrap

WHOLE = [
    "e\u0323\u0302",
    "क्षि",
    "ที่",
    "น้ำ",
    "ใด",
    "לַ",
    "👍🏽",
    "👨‍👩‍👧",
    "🇯🇵",
    "🇰🇷",
    "1️⃣",
    "鸟",
    "ក្សី",
]


def test_marks_joined_letters_and_emoji_are_never_cut():
    assert characters("".join(WHOLE)) == WHOLE
    pieces = [printable(piece) for piece in WHOLE]
    text = "".join(pieces)
    assert shorten(text, width(text)) == text
    for most in range(1, width(text)):
        shown = shorten(text, most)
        assert width(shown) in (most - 1, most)
        assert shown in ["".join(pieces[:count]) + "…" for count in range(len(pieces))]
    assert [line.removeprefix("\u200e") for line in wrap(text, width, 1)] == pieces


def test_controls_become_spaces_and_joiners_stay():
    assert printable("a\0b\nc\u202ed\udc80e\u0301") == "a b c d é"
    assert printable("ب\u200cب 👨‍👩‍👧") == "ب\u200cب 👨‍👩‍👧"


def test_lines_break_at_words_and_never_before_a_full_stop():
    assert list(wrap("one two three\nfour", len, 9)) == ["one two", "three", "four"]
    assert list(wrap("鸟群飞过。湖面", len, 4)) == ["鸟群飞", "过。湖面"]
    assert list(wrap("นกนก\u200bนกนก", width, 6)) == ["นกนก\u200b", "นกนก"]


def test_a_wrapped_line_keeps_the_direction_of_its_paragraph():
    for text, level in ("שלום שלום lake אב", 1), ("lake lake שלום ab", 0):
        lines = list(wrap(text, width, 10))
        assert [min(direction_levels(characters(line))) for line in lines] == [level, level]


@pytest.mark.skipif(not ctypes.util.find_library("fribidi"), reason="needs libfribidi0")
@settings(max_examples=1500)
@given(st.text("abאבسب12١٢ ,+%!()[]\u200f", min_size=1, max_size=14))  # noqa: RUF001
def test_directions_are_those_of_fribidi(text):
    fribidi = ctypes.CDLL("libfribidi.so.0")
    codes = (ctypes.c_uint32 * len(text))(*map(ord, text))
    automatic, levels = ctypes.c_uint32(0x40), (ctypes.c_int8 * len(text))()
    fribidi.fribidi_log2vis(codes, len(text), ctypes.byref(automatic), None, None, None, levels)
    assert direction_levels(list(text)) == list(levels)
