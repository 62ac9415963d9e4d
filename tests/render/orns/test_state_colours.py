"""The colours of states and of a formation's slots, wherever a flight is shown."""

from dataclasses import replace

import numpy as np
import pytest

from orndroids import Scene, Simulation, load_trajectory
from orndroids.base.columns import SLOT_COLOUR
from orndroids.formats.recordings.writing import write_trajectory
from orndroids.render.orns.colours import NumberScale, legend, orn_colours
from orndroids.rooms.cube.packet import FrameCodec
from tests.export.flights import export
from tests.export.readers import Glb
from tests.render.frames import PLAIN, frame_of

CRIMSON, TEAL, NAVY, LIME = (220, 20, 60), (0, 128, 128), (0, 0, 128), (0, 255, 0)


def brain(colour):
    well = {"transitions": [{"to": "sick", "after": 0.1}]}
    return {"start": "well", "states": {"well": well, "sick": {"colour": colour}}}


def flock(*tribes, **keys):
    brains = {"a": brain("crimson"), "b": brain("lime")}
    tribes = tribes or [{"name": "folk", "colour": "teal", "brain": "a"}]
    count = len(tribes)
    return Simulation(Scene(numB=count, numTribes=count, tribes=tribes, brains=brains, **keys))


def drawn(frame):
    colours = orn_colours(frame, NumberScale()).view(np.uint8).reshape(-1, 4)
    return [tuple(rgba[:3]) for rgba in colours.tolist()]


def labels(frame):
    return [(name, tuple(round(255 * c) for c in colour)) for name, colour in legend(frame)]


def test_a_state_shows_its_colour_unasked_and_is_in_the_legend():
    sim = flock()
    assert drawn(sim.frame()) == [TEAL]
    sim.step(20)
    assert drawn(sim.frame()) == [CRIMSON]
    assert labels(sim.frame()) == [("well", TEAL), ("sick", CRIMSON)]


def test_states_of_one_name_keep_their_own_colours_beside_a_plain_tribe():
    sim = flock(
        {"name": "x", "colour": "teal", "brain": "a"},
        {"name": "y", "colour": "teal", "brain": "b"},
        {"name": "z", "colour": "navy"},
    )
    sim.step(20)
    assert drawn(sim.frame()) == [CRIMSON, LIME, NAVY]
    wanted = [("x", TEAL), ("sick", CRIMSON), ("y", TEAL), ("sick", LIME), ("z", NAVY)]
    assert labels(sim.frame()) == wanted


@pytest.mark.parametrize(("colour_by", "shows"), [("state", True), ("speed", False)])
def test_a_look_that_colours_by_something_else_comes_first(colour_by, shows):
    sim = flock(look={"colour_by": colour_by})
    sim.step(20)
    assert (drawn(sim.frame()) == [CRIMSON]) == shows


def test_the_timeline_changes_a_states_colour():
    sim = flock(timeline=[{"at": 0.5, "set": {"brains.a.states.sick.colour": "navy"}}])
    sim.step(40)
    assert drawn(sim.frame()) == [NAVY]


def three_moments():
    """Well, then sick, and then in a slot of a formation."""
    sim = flock(look=PLAIN)
    sim.place(position=[(0, 0, 0)], velocity=[(1, 0, 0)])
    well = sim.frame()
    sim.step(12)
    sick = sim.frame()
    slot = {SLOT_COLOUR.name: np.uint8([*LIME, 255]).view(np.uint32)}
    return well, sick, replace(sick, tick=24, time=0.4, extra=slot)


def test_the_picture_follows_them(canvas):
    for frame, colour in zip(three_moments(), (TEAL, CRIMSON, LIME), strict=True):
        at = frame.position[0]
        pixel = canvas.draw(frame, eye=np.add(at, (0, 0, 4)), at=at)[120, 120]
        assert pixel @ colour / np.linalg.norm(pixel) / np.linalg.norm(colour) > 0.93


def test_a_slot_with_no_colour_leaves_the_usual_one():
    slots = np.uint8([0, 0, 0, 0, 0, 0, 0, 255]).view(np.uint32)
    frame = frame_of(np.zeros((2, 3)), extra={SLOT_COLOUR.name: slots})
    assert drawn(frame) == [drawn(frame_of((0, 0, 0)))[0], (0, 0, 0)]


@pytest.mark.parametrize("name", ["a.gsd", "a.csv", "a.xyz"])
def test_recordings_keep_them(name, tmp_path):
    with write_trajectory(tmp_path / name) as write:
        for frame in three_moments():
            write(frame)
    assert [drawn(each) for each in load_trajectory(tmp_path / name)] == [[TEAL], [CRIMSON], [LIME]]


def test_other_walls_get_them():
    leader, wall = FrameCodec(), FrameCodec()
    got = [drawn(wall.decode(leader.encode(frame))) for frame in three_moments()]
    assert got == [[TEAL], [CRIMSON], [LIME]]


def test_gltf_has_them(tmp_path):
    moments = three_moments()
    glb = Glb(export(tmp_path / "a.glb", lambda t: replace(moments[min(int(t * 3), 2)], time=t)))
    (pointer,) = (key for key in glb.tracks if "baseColorFactor" in key)
    for time, colour in zip((0.1, 0.5, 0.9), (TEAL, CRIMSON, LIME), strict=True):
        assert glb.at(pointer, time)[:3] == pytest.approx((np.array(colour) / 255) ** 2.2, abs=0.01)
