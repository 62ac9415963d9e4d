"""The stereo modes in other programs' wall files."""

import re
from pathlib import Path

import pytest

from orndroids.rooms.walls import parse_layout

WALLS = Path(__file__).parent / "walls"
SGCT, SYZYGY = ((WALLS / name).read_text() for name in ("corner.json", "corner.txt"))


def syzygy(*windows):
    """A file with one named screen, and windows that each hold the given XML."""
    screen = re.search(r"(?s)<szg_screen>.*?</szg_screen>", SYZYGY)[0]
    params = [
        ("wall", screen),
        ("camera", '<szg_camera><szg_screen usenamed="wall"/></szg_camera>'),
    ]
    params += [(n, f"<szg_window>{inside}</szg_window>") for n, inside in enumerate(windows)]
    text = "".join(f"<param><name>{n}</name><value>{v}</value></param>" for n, v in params)
    return parse_layout(f"<szg_config>{text}</szg_config>")


def viewports(*insides, mode="custom"):
    camera = '<szg_camera usenamed="camera"/>'
    body = "".join(f"<szg_viewport>{inside}{camera}</szg_viewport>" for inside in insides)
    return f'<szg_viewport_list viewmode="{mode}">{body or camera}</szg_viewport_list>'


LEFT, RIGHT = '<eyesign value="-1"/>', '<eyesign value="1.0"/>'


@pytest.mark.parametrize(
    ("window", "stereo", "swapped"),
    [
        (viewports(mode="normal"), None, False),
        (viewports(mode="walleyed"), "side-by-side", False),
        (viewports(mode="crosseyed"), "side-by-side", True),
        (viewports(mode="overunder"), "top-bottom", True),  # Syzygy's left eye is at the bottom.
        (viewports(mode="holographic"), "holographic", False),
        (viewports(LEFT, RIGHT + '<ogldrawbuf value="GL_BACK_RIGHT"/>'), "quad-buffer", False),
        (viewports(RIGHT, LEFT + '<ogldrawbuf value="GL_BACK_RIGHT"/>'), "quad-buffer", True),
        (viewports(LEFT, RIGHT + '<colormask R="no" G="yes" B="yes"/>'), "anaglyph", False),
        (viewports(LEFT, RIGHT + '<colormask R="yes" G="no" B="no"/>'), "anaglyph", True),
    ],
)
def test_syzygy_stereo_modes(window, stereo, swapped):
    layout = syzygy(window)
    assert [(wall.name, wall.eye) for wall in layout.walls] == [("wall", "both")]
    assert [(output.stereo, output.swap_eyes) for output in layout.outputs] == [(stereo, swapped)]


def test_syzygy_gives_each_eye_its_own_viewport_or_window():
    half = '<coords left="{}" bottom="0" width="0.5" height="1"/>'.format
    split = syzygy(viewports(RIGHT + half(0), LEFT + half(0.5)), viewports(mode="normal"))
    found = [(wall.eye, wall.output, wall.viewport[0]) for wall in split.walls]
    assert found == [("right", 0, 0), ("left", 0, 0.5)]
    two = syzygy(viewports(LEFT), viewports(RIGHT))
    assert [(wall.eye, wall.output) for wall in two.walls] == [("left", 0), ("right", 1)]
    assert len(syzygy(viewports(mode="normal") + '<szg_window usenamed="0"/>' * 9).walls) == 1


@pytest.mark.parametrize(
    ("given", "ours"),
    [("quadbuffer", "quad-buffer"), ("no_stereo", None), ("anaglyph_wimmer", "anaglyph")],
)
def test_sgct_stereo_modes(given, ours):
    (output,) = parse_layout(SGCT.replace("top_bottom_inverted", given)).outputs
    assert (output.stereo, output.swap_eyes) == (ours, False)
