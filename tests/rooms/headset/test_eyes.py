"""Each eye's frustum against values worked by hand, and the controllers' bindings."""

import numpy as np
import pytest

from orndroids.rooms.cube.room_transform import RoomTransform
from orndroids.rooms.headset.link import Eye
from orndroids.rooms.headset.profiles import PROFILES, bindings
from orndroids.rooms.person import ACTIONS, yaw_pitch_roll

LOPSIDED = tuple(np.arctan([-1.5, 0.5, -1.0, 0.25]))  # 2 wide and 1.25 high, at a distance of 1
PICTURE = 0, 0, 800, 500


def test_a_lopsided_field_of_view():
    view = Eye(np.zeros(3), np.eye(3), LOPSIDED).view(np.eye(4), PICTURE)
    seen = view.project([(0, 0, -2), (-3, -2, -2), (2, 1, -4)])
    np.testing.assert_allclose(seen, [(600, 400, 2), (0, 0, 2), (800, 500, 4)], atol=1e-9)


def test_an_eye_that_is_moved_and_turned_in_a_room_that_is_too():
    # The room and the eye each turn a quarter to the right, to face +z. A metre is 2 units.
    room = RoomTransform(np.array([10.0, 0, 0]), 90, 0.5)
    view = Eye(np.array([0, 1.5, -1]), yaw_pitch_roll(90), LOPSIDED).view(room.to_room(), PICTURE)
    np.testing.assert_allclose(view.eye, (12, 3, 0), atol=1e-9)
    seen = view.project([(12, 3, 4), (11, 4, 4)])[:, :2]
    np.testing.assert_allclose(seen, [(600, 400), (700, 500)], atol=1e-9)


@pytest.mark.parametrize(
    ("window", "viewport"), [((800, 300), (0, -100, 800, 500)), ((200, 500), (-300, 0, 800, 500))]
)
def test_the_mirror_crops_and_never_stretches(window, viewport):
    assert Eye(np.zeros(3), np.eye(3), LOPSIDED).covering(window) == viewport


@pytest.mark.parametrize("profile", PROFILES)
def test_no_part_of_a_controller_has_two_jobs(profile):
    actions, paths = zip(*bindings(profile), strict=True)
    assert {"aim", "lure", "scatter"} <= set(actions) <= {"aim", "stick", *ACTIONS}
    assert len(set(paths)) == len(paths)


def test_the_hands_of_a_touch_controller_differ():
    paths = [path for action, path in bindings("oculus/touch_controller") if action == "scatter"]
    assert paths == ["/user/hand/left/input/x/click", "/user/hand/right/input/a/click"]
