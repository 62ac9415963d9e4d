"""Height maps: which numbers are shades, which are elevations, and which are gaps."""

import numpy as np
import pytest
from PIL import Image

from orndroids.base.errors import InputError
from orndroids.formats.meshes.height_map import load_heights, load_terrain
from tests.formats.meshes.makers import deep_png, picture, tiff

SLOPE = np.linspace(0, 1, 21).reshape(3, 7)


def levels(folder, data):
    """From 0 at the bottom of the box to 1 at its top."""
    (folder / "map").write_bytes(data)
    return (load_heights(str(folder / "map")) + 1) / 2


def slope(low, high, dtype):
    values = low + (high - low) * SLOPE
    return values.astype(dtype) if "f" in dtype else np.rint(values).astype(int).astype(dtype)


@pytest.mark.parametrize("deflated", [False, True])
@pytest.mark.parametrize(
    ("low", "high", "dtype"),
    [
        (100, 300, "u2"),
        (100, 300, ">u2"),
        (0, 8800, "u2"),
        (32700, 32900, "u2"),
        (-400, 600, "u2"),  # saved without its sign
        (-400, 600, "i2"),
        (-400, 600, ">i2"),
        (-10900, -900, "i2"),
        (-400, 600, ">i4"),
        (2**30, 2**30 + 200, "i4"),
        (-2e9, 2e9, "i4"),
        (2**31 - 100, 2**31 + 100, "u4"),
        (0, 4e9, "u4"),
        (0, 65535, "f4"),
        (0.001, 0.002, "f4"),
        (-400, 600, ">f4"),
        (-10900, 8800, "f4"),
    ],
)
def test_elevations_fill_the_box(tmp_path, low, high, dtype, deflated):
    data = tiff(slope(low, high, dtype), deflated=deflated)
    assert levels(tmp_path, data) == pytest.approx(SLOPE, abs=1e-5)


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_elevations_in_a_png_of_16_bits(tmp_path, channels):
    values = slope(100, 300, "u2")
    data = (
        deep_png(np.dstack([values] * channels))
        if channels > 1
        else picture(Image.fromarray(values))
    )
    assert levels(tmp_path, data) == pytest.approx(SLOPE, abs=1e-5)


@pytest.mark.parametrize(
    "values",
    [
        slope(0, 65535, "u2"),
        slope(20000, 30000, "u2"),
        slope(0, 12000, "u2"),
        slope(500, 500, "u2"),
        slope(100, 120, "u1"),
        np.uint16([[0, 65535], [3000, 0]]),
        np.uint16([[0, 1000, 2000], [3000, 4000, 60000]]),
    ],
)
def test_shades_run_from_black_to_white(tmp_path, values):
    expected = values / np.iinfo(values.dtype).max
    assert levels(tmp_path, picture(Image.fromarray(values))) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    ("dtype", "mark", "declared"),
    [
        ("u2", 0, True),
        ("u2", 50000, True),
        ("u2", 65535, False),
        ("u2", 32767, False),
        ("u2", 32768, False),
        ("i2", -32768, False),
        ("i2", 32767, False),
        ("i2", -500, True),
        ("i4", -9999, False),
        ("u4", 2**32 - 1, False),
        ("f4", -999, False),
        ("f4", -88888, False),
        ("f4", 3.4e38, False),
        ("f4", -3.4e38, True),
        ("f4", 0.1, True),
        ("f4", np.nan, True),
    ],
)
def test_a_gap_lies_at_the_bottom_and_squashes_nothing(tmp_path, dtype, mark, declared):
    values, expected = slope(2100, 2300, dtype), SLOPE.copy()
    values[1, 2:4], expected[1, 2:4] = mark, 0
    data = tiff(values, mark if declared else None)
    assert levels(tmp_path, data) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (tiff(np.full((2, 2), -9999, "f4")), "no heights"),
        (tiff(np.full((2, 2), 7, "u2"), 7), "no heights"),
        (tiff(np.zeros((2, 2))), "16 or 32 bits"),
    ],
    ids=["marked", "declared", "doubles"],
)
def test_what_holds_no_heights_is_refused(tmp_path, data, words):
    with pytest.raises(InputError, match=f"map: .*{words}"):
        levels(tmp_path, data)


def test_a_terrains_texture_may_have_16_bits(tmp_path):
    (path := tmp_path / "a.tif").write_bytes(tiff(np.full((2, 2), 64 * 257, "u2")))
    assert (load_terrain(str(path), str(path)).texture == (64, 64, 64, 255)).all()
