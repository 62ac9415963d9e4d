"""Far birds hide as much light as their meshes would, however small they are."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from orndroids.base.frame import TribeStyle, Volume
from orndroids.render import Camera, Renderer, Target
from tests.render.frames import PLAIN, frame_of, stage_of

FAR = 5000.0  # so far that the view is flat
SAME_BEAT = 4096  # Ids this far apart beat their wings together.
BELLY = Rotation.from_rotvec([np.pi / 2, 0, 0])


@pytest.fixture(scope="module")
def light(ctx):
    """The share of the sky's linear light that is left in each pixel, with y up."""
    outer, renderer, target = ctx.fbo, Renderer(ctx, live=False), Target(ctx, (1, 1))

    def draw(places, poses, width, pixels, samples=0, ids=None, obstacles=(), **look):
        stage = stage_of(look=PLAIN | {"theme": "dusk", "shadows": False} | look)
        stage = replace(stage, tribes=(TribeStyle("", "#000000", "bird", 1, 9),))
        stage = replace(stage, obstacles=obstacles)
        quaternions = np.broadcast_to(poses.as_quat(), (len(places), 4)).astype("f4")
        ids = np.arange(len(places)) if ids is None else ids
        target.resize((pixels, pixels), samples)
        fov = 2 * np.degrees(np.arctan(width / 2 / FAR))
        view = Camera(np.array([0, 0, FAR]), np.zeros(3), fov=fov).view(target.viewport)
        pictures = []
        for frame in (
            frame_of(places, stage=stage, orientation=quaternions, id=ids),
            frame_of([], stage=stage),
        ):
            renderer.upload(frame)
            renderer.draw(view, target)
            pictures.append(np.asarray(target.read(), float)[::-1, :, 0])
        return (pictures[0] / pictures[1]) ** 2.2

    yield draw
    outer.use()
    renderer.release()
    target.release()


def lattice(side, gap):
    return np.insert(np.argwhere(np.ones((side, side)))[:, ::-1] + 0.5 - side / 2, 2, 0, 1) * gap


def areas(left, side, gap):
    """The area that is hidden in each cell of a lattice, in square body lengths."""
    cell = len(left) // side
    return (1 - left).reshape(side, cell, side, cell).mean(axis=(1, 3)).ravel() * gap**2


def mesh_area(light, pose):
    """Averaged over the beat, by counting a large picture's pixels."""
    return areas(light(lattice(6, 2), pose, 12, 480, full_detail=True) > 0.5, 6, 2).mean()


def test_each_bird_hides_the_area_of_its_mesh_whatever_its_pose_and_beat(light):
    places, poses = lattice(12, 3), Rotation.random(144, random_state=3)
    mesh = areas(light(places, poses, 36, 1152, full_detail=True) > 0.5, 12, 3)
    assert mesh.max() > 5 * mesh.min()
    for pixels_long in 3, 9:
        far = areas(light(places, poses, 36, 36 * pixels_long), 12, 3)
        assert far.mean() == pytest.approx(mesh.mean(), rel=0.06)
        assert np.log(far / mesh).std() < 0.1


@pytest.mark.parametrize("pixels_long", [1.5, 2, 4])
@pytest.mark.parametrize("contrast", [1, 9])
def test_a_bird_does_not_shimmer_as_it_crosses_pixels(light, pixels_long, contrast):
    places = lattice(8, 8) + lattice(8, 1 / 8 / pixels_long)
    pose = Rotation.from_rotvec([0, 0, 0.5]) * BELLY
    ids = np.arange(64) * SAME_BEAT
    left = light(places, pose, 64, int(64 * pixels_long), ids=ids, contrast=contrast)
    hidden = areas(left, 8, 8)
    assert hidden.std() < 0.04 * hidden.mean()


@pytest.mark.parametrize(("pixels", "samples"), [(12, 0), (48, 4), (384, 0)])
@pytest.mark.parametrize("count", [1000, 8000, 40_000])
def test_a_cloud_lets_by_the_exponential_of_its_optical_depth(light, count, pixels, samples):
    """At 12 pixels, a bird darkens no pixel by half a level, and all would be lost in 8 bits."""
    places = np.random.default_rng(1).uniform(-64, 64, (count, 3)) * (1, 1, 0.1)
    depth = count * mesh_area(light, BELLY) / 128**2
    left = light(places, BELLY, 96, pixels, samples)
    assert -np.log(left.mean()) == pytest.approx(depth, rel=0.08)


def test_a_small_picture_is_a_large_one_of_whole_meshes_reduced(light):
    rng = np.random.default_rng(2)
    places = rng.normal(size=(5000, 3)) * (14, 7, 7)
    poses = Rotation.from_rotvec(np.outer(places[:, 0] / 6, (1, 0, 0)))  # a wave of rolling
    large = light(places, poses, 64, 1280, full_detail=True) > 0.5
    small = light(places, poses, 64, 80)
    expected, drawn = (areas(each, 8, 1) for each in (large, small))
    assert expected.max() > 0.5
    assert drawn == pytest.approx(expected, abs=0.03)


def test_contrast_raises_the_light_that_is_left_to_a_power(light):
    places = np.random.default_rng(1).uniform(-30, 30, (3000, 3))
    plain, strong = (light(places, BELLY, 48, 24, contrast=each) for each in (1, 3))
    assert strong == pytest.approx(plain**3, abs=0.02)


@pytest.mark.parametrize("samples", [0, 4])
def test_an_obstacle_hides_the_birds_behind_it_alone(light, samples):
    wall = (Volume("box", (0, 0, 0), (30, 30, 1)),)
    behind, before = (lattice(4, 4) + np.array([0, 0, z]) for z in (-99, 99))
    assert light(behind, BELLY, 16, 32, samples, obstacles=wall).min() == 1
    alone = light(before, BELLY, 16, 32, samples, obstacles=wall)
    assert alone.min() < 0.9
    both = light(np.vstack([before, behind + 1]), BELLY, 16, 32, samples, obstacles=wall)
    assert np.array_equal(both, alone)
