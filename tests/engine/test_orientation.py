"""Orientations, against SciPy's rotations."""

from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from orndroids.core.orientation import banked, from_axes, rotate


def test_axes_and_quaternions_agree_with_scipy():
    turns = Rotation.concatenate([Rotation.random(500, 1), Rotation.create_group("O")])
    heading, up = turns.apply([1, 0, 0]), turns.apply([0, 1, 0])
    orientation = from_axes(heading, up + 0.3 * heading)
    assert (Rotation.from_quat(orientation) * turns.inv()).magnitude().max() < 1e-5
    assert_allclose(rotate(orientation, [1, 2, 3]), turns.apply([1, 2, 3]), atol=1e-5)


def test_a_vertical_or_missing_heading_still_has_an_orientation():
    orientation = from_axes([[0, 1, 0], [0, -1, 0], [0, 0, 0]], [0, 1, 0])
    assert_allclose(rotate(orientation, [1, 0, 0]), [[0, 1, 0], [0, -1, 0], [1, 0, 0]], atol=1e-6)


def test_a_body_banks_into_its_turn():
    up = rotate(banked([[1, 0, 0]], [[5, 5, 1]], "none"), [0, 1, 0])
    assert_allclose(up, [[0, 0.5**0.5, 0.5**0.5]], atol=1e-6)
