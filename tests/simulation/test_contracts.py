"""Users' sensors, actions and movers, which have the same contracts as the built-in ones."""

import re
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import orndroids
from orndroids import Action, Column, InputError, Mover, SceneError, Sensor, Simulation
from tests.brains.test_brains import at_heights, goes, machine
from tests.simulation.flocks import accelerations, bare, frames, same


def test_built_ins_use_only_what_a_group_shows_to_everyone():
    package = Path(orndroids.__file__).parent
    for folder in ("steering", "senses"):
        for path in set((package / folder).glob("*.py")):
            assert not re.search(r"\._data\b|orns\.data", path.read_text("utf-8")), path


class Clearance(Sensor):
    floor: float = 1.0

    def read(self, group):
        return group.position[:, 1] - self.floor


def test_a_users_sensor_is_read_by_conditions():
    sim = bare(3, brain=machine(a=goes("b", when="clearance > 1"), b={}))
    assert at_heights(sim, 0, 1.5, 2.5) == ["a", "a", "b"]
    assert sim.orn(2).sense("Clearance") == 1.5


def test_a_faulty_sensor_is_named():
    class Whole(Sensor):
        def read(self, group):
            return group.position

    with pytest.raises(InputError, match=r"Whole returned float32 of shape \(2, 3\)"):
        bare(2, brain=machine(a=goes("a", when="whole > 0"))).step()


def test_a_users_action_can_do_what_stop_does():
    class Freeze(Action):
        def act(self, group):
            group.velocity = 0
            group.coast()

    def flown(action):
        still = {"on_update": [action], "steering": ["wind"], **goes("b", after=[0.1, 0.4])}
        return next(frames(bare(20, brain=machine(a=still, b={"steering": ["wind"]})), 1, 20))

    assert same(flown("freeze"), flown("stop"))


LAPS = Column("laps", np.int16, initial=7, resets="scatter")


def test_a_users_column_has_its_initial_value_is_saved_and_resets(tmp_path):
    seen = []

    class Lap(Action):
        def act(self, group):
            group.set(LAPS, group.get(LAPS) + 1)
            seen.append(group.get(LAPS).tolist())

    bare_sim = bare(1, brain=machine(a={"on_update": [Lap()]}))
    bare_sim.step()
    bare_sim.save(tmp_path / "kept")
    sim = Simulation.load(tmp_path / "kept")
    sim.apply(sim.scene.changed({"numB": 2}))
    sim.step()
    sim.scatter()
    sim.step()
    assert seen == [[8], [9, 8], [8, 8]]


class Syrup(Mover):
    drag: float = 2.0

    def velocity(self, group, force):
        return force / self.drag


def test_a_users_mover_gets_the_limited_force_and_keeps_the_speed_limit(tmp_path):
    tribes = [
        {"motion": {"mover": "syrup"}},
        {"motion": {"mover": {"kind": "syrup", "drag": 0.1}, "max_speed": 9}},
        {},
    ]
    wind = {"kind": "wind", "push": [10, 0, 0]}
    sim = bare(3, 3, tribes=tribes, steering=[wind], motion={"max_force": 6})
    sim.save(tmp_path / "kept")
    gained = accelerations(Simulation.load(tmp_path / "kept"), np.eye(3)) / 60
    assert_allclose(gained[:, 0], [3, 9, 0.1], rtol=1e-4)


def test_a_faulty_or_unknown_mover_is_named():
    class Stuck(Mover):
        def velocity(self, group, force):
            return force * np.nan

    with pytest.raises(InputError, match="mover Stuck returned NaN"):
        bare(2, motion={"mover": Stuck()}).step()
    with pytest.raises(SceneError, match=r'motion\.mover.*Did you mean "constant"'):
        bare(2, motion={"mover": "constnt"})


@pytest.mark.parametrize("arguments", [("tribe", np.int32), ("label", "U5")])
def test_a_column_that_would_break_the_table_is_refused(arguments):
    with pytest.raises(InputError, match=arguments[0]):
        Column(*arguments)


@pytest.mark.parametrize("value", [0, (1, 2, 3)])
def test_recall_fixes_the_width_that_remember_then_fills(value):
    class Plan(Action):
        def act(self, group):
            group.recall("goal", 3)
            group.remember("goal", value)

    sim = bare(4, brain=machine(a={"on_enter": [Plan()]}))
    assert np.array_equal(sim.variable("goal"), np.broadcast_to(value, (4, 3)))
