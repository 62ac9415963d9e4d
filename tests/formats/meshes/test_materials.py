"""Textures and transparency in glTF, as a GPU would sample them."""

import numpy as np
import pytest
from PIL import Image

from orndroids.formats.meshes.loading import load_model
from tests.formats.meshes.makers import (
    BLUE,
    GREEN,
    RED,
    WHITE,
    Gltf,
    deep_png,
    painted,
    picture,
    sampled,
    tiff,
)

REPEAT, CLAMP, MIRROR, NEAREST = 10497, 33071, 33648, 9728


def noise(*shape):
    return np.random.default_rng(0).integers(256, size=(*shape, 3))


def add_palette(file, shape, sampler, within=0.5, repeats=0):
    """A triangle on each of some texels of a palette, and the colours that they should have."""
    pixels = noise(*shape)
    material = file.material(pixels, sampler)
    chosen = [0, 1, 2, 3, 100, 101, pixels.size // 3 - 1]
    for x, texel in enumerate(chosen):
        row, column = np.unravel_index(texel, shape)
        file.swatch(x, material, (np.array([column, row]) + within) / shape[::-1] + x * repeats)
    return list(map(tuple, pixels.reshape(-1, 3)[chosen].tolist()))


@pytest.mark.parametrize("wrap", [REPEAT, CLAMP, MIRROR])
@pytest.mark.parametrize("shape", [(1, 256), (16, 16), (2, 2048)])
@pytest.mark.parametrize("neighbour", [None, "plain", "textured"])
def test_a_palette_keeps_each_colour(tmp_path, wrap, shape, neighbour):
    file = Gltf()
    expected = add_palette(file, shape, {"wrapS": wrap, "wrapT": wrap})
    if neighbour:
        pixels = [[WHITE]] if neighbour == "textured" else None
        file.swatch(9, file.material(pixels, colour=(0, 1, 0)))
        expected.append(GREEN)
    assert painted(load_model(file.write(tmp_path / "a.glb"))) == expected


def test_a_palette_keeps_its_colours_among_more_textures_than_fit(tmp_path):
    file = Gltf()
    expected = add_palette(file, (1, 256), {"wrapS": REPEAT}, repeats=40)
    large = picture(Image.new("RGB", (1024, 1024), BLUE))
    for x in range(10, 19):
        file.swatch(x, file.material(large), [(0, 0), (1, 0), (0, 1)])
    asset = load_model(file.write(tmp_path / "a.glb"))
    assert painted(asset) == expected + [BLUE] * 9
    assert max(asset.texture.shape) <= 2304


@pytest.mark.parametrize("wrap", [REPEAT, CLAMP])
@pytest.mark.parametrize("within", [0, 0.9, [(0, 0), (1, 0), (1, 1)]])
def test_a_palette_without_filtering_is_not_blended_near_a_texels_edge(tmp_path, wrap, within):
    file = Gltf()
    expected = add_palette(file, (1, 256), {"wrapS": wrap, "magFilter": NEAREST}, within)
    assert painted(load_model(file.write(tmp_path / "a.glb"))) == expected


@pytest.mark.parametrize("sharp", [False, True])
@pytest.mark.parametrize("wrap", [REPEAT, CLAMP, MIRROR])
def test_a_face_shows_its_texture_texel_for_texel(tmp_path, wrap, sharp):
    file, pixels = Gltf(), noise(12, 20)
    sampler = {"wrapS": wrap, "wrapT": wrap} | ({"magFilter": NEAREST} if sharp else {})
    corners = np.array([(-1, -1), (2, -1), (-1, 2)])
    file.swatch(0, file.material(pixels, sampler), corners)
    file.swatch(5, file.material(colour=(1, 0, 0)))
    asset = load_model(file.write(tmp_path / "a.glb"))

    mode = {REPEAT: "wrap", CLAMP: "edge", MIRROR: "symmetric"}[wrap]
    expected = np.pad(pixels, [(12, 12), (20, 20), (0, 0)], mode).reshape(-1, 3)
    rows, columns = np.indices((36, 60)).reshape(2, -1) + (0.8 if sharp else 0.5)
    a, b, c = asset.uv[asset.faces[0]]
    uv = a + np.outer(columns / 60, b - a) + np.outer(rows / 36, c - a)
    assert sampled(asset.texture, uv) == pytest.approx(expected, abs=0.1)


def grey(value, dtype):
    return np.full((4, 4), value, dtype)


PICTURES = {
    "16-bit PNG": picture(Image.fromarray(grey(64 * 257, "u2"))),
    "16-bit PGM": b"P5 4 4 65535\n" + grey(64 * 257, ">u2").tobytes(),
    "16-bit big-endian TIFF": tiff(grey(64 * 257, ">u2")),
    "16-bit with alpha": deep_png(np.full((4, 4, 2), 64 * 257)),
    "16-bit colour": deep_png(np.full((4, 4, 3), 64 * 257)),
    "32-bit": tiff(grey(64 * 257, "i4")),
    "floats": tiff(grey(0.25, "f4")),
    "CMYK": picture(Image.new("CMYK", (4, 4), (0, 0, 0, 191)), "TIFF"),
    "indexed": picture(Image.new("RGB", (4, 4), (64, 64, 64)).quantize()),
    "clear, and scaled down": picture(Image.new("RGBA", (3000, 2), (64, 64, 64, 0))),
}


@pytest.mark.parametrize("kind", PICTURES)
def test_a_texture_may_be_any_kind_of_picture(tmp_path, kind):
    file = Gltf()
    file.swatch(0, file.material(PICTURES[kind]))
    assert painted(load_model(file.write(tmp_path / "a.glb"))) == [(64, 64, 64)]


@pytest.mark.parametrize(
    ("mode", "factor", "vertex", "texel", "shown"),
    [
        ("OPAQUE", 0, 0, 0, True),
        ("MASK", 0, 1, None, False),
        ("MASK", 0.4, 1, None, False),
        ("MASK", 0.6, 1, None, True),
        ("MASK", 1, 0, None, False),
        ("MASK", 1, 1, 0, False),
        ("MASK", 0.7, 1, 150, False),
        ("MASK", 0.7, 1, 200, True),
        ("BLEND", 0, 1, 255, False),
        ("BLEND", 1, 0, None, False),
        ("BLEND", 1, 1, 0, False),
        ("BLEND", 0.3, 1, 255, True),
    ],
)
def test_a_part_that_cannot_be_seen_is_left_out(tmp_path, mode, factor, vertex, texel, shown):
    file = Gltf()
    pixels = None if texel is None else [[(*WHITE, texel), (*WHITE, 255)]]
    material = file.material(pixels, colour=(0, 0, 1, factor), alphaMode=mode)
    file.swatch(-5, material, (0.25, 0.5), COLOR_0=file.array([(1, 1, 1, vertex)] * 3))
    file.swatch(0, file.material(colour=(1, 0, 0)))
    file.clip("rise", 1, "translation", [0, 1], [(0, 0, 0), (0, 8, 0)])
    asset = load_model(file.write(tmp_path / "a.glb"))
    assert painted(asset) == [BLUE] * shown + [RED]
    assert asset.vertices[:, 0].min() == (-5 if shown else 0)
    assert asset.clips["rise"].pose(1)[0][:, 1].max() == 9


def test_a_cut_out_stays_though_its_corners_are_clear(tmp_path):
    file, pixels = Gltf(), np.zeros((9, 9, 4))
    pixels[2, 2] = 255
    file.swatch(0, file.material(pixels, alphaMode="MASK"), [(0, 0), (1, 0), (0, 1)])
    assert (load_model(file.write(tmp_path / "a.glb")).texture[..., 3] > 0).sum() == 1


def test_a_black_material_has_the_colour_that_it_gives_off(tmp_path):
    file, black = Gltf(), (0, 0, 0)
    file.material([[BLUE]])
    glow = {"emissiveFactor": [1, 1, 1], "emissiveTexture": {"index": 0}}
    file.swatch(0, file.material(colour=black, emissiveFactor=[0, 1, 0]))
    file.swatch(1, file.material(colour=black, **glow))
    file.swatch(2, file.material([[RED]], **glow))
    assert painted(load_model(file.write(tmp_path / "a.glb"))) == [GREEN, BLUE, RED]
