"""An interrupt, an exception or a slip leaves a usable simulation."""

import copy
import pickle
import sys

import numpy as np
import pytest

from orndroids import Behaviour, InputError, Scene, Simulation, State
from tests.brains.test_brains import goes, machine
from tests.simulation.flocks import bare, frames, same

BUSY = Scene(
    numB=60,
    numTribes=1,
    brain=machine(a={"steering": ["flock"], "on_update": ["breed", "eat"], "on_enter": ["call"]}),
    life={"birth_rate": 30, "maturity": 0, "birth_cost": 0, "max_population": 70, "lifespan": 0.1},
    food={"count": 200},
)


def interrupted_at(line, work):
    """Raise KeyboardInterrupt as the package reaches its `line`-th line. True if it got there."""

    def trace(frame, event, argument):
        nonlocal line
        if "orndroids" not in frame.f_globals.get("__name__", ""):
            return None
        # Python delivers no signal on the line that closes a change, since it calls nothing.
        closing = frame.f_code.co_name == "_change"
        if event == "line" and not closing and (line := line - 1) < 0:
            raise KeyboardInterrupt
        return trace

    sys.settrace(trace)
    try:
        work()
    except KeyboardInterrupt:
        return True
    finally:
        sys.settrace(None)
    return False


@pytest.mark.parametrize("change", ["step", "scatter", "apply"])
def test_an_interrupt_at_any_line_leaves_the_state_before_or_after(change):
    sim, fewer = Simulation(BUSY), BUSY.changed({"numB": 30})
    sim.step(8)
    work = (lambda: sim.apply(fewer)) if change == "apply" else getattr(sim, change)
    start, ends = sim.snapshot(), []
    for attempt in (lambda: None, work):
        sim.restore(start)
        attempt()
        ends.append(next(frames(sim, 1, 2)))
    line = 0
    while sim.restore(start) or interrupted_at(line := line + 3, work):
        sim.step(2)
        assert any(same(sim.frame(), end) for end in ends), line
    assert line > 200


def test_a_plugins_exception_undoes_the_tick_and_spends_its_event():
    class Brittle(Behaviour):
        def force(self, group):
            group.remember("calls", group.recall("calls") + 1)
            if group.event == "snap":
                raise RuntimeError("snapped")
            return np.outer(group.recall("calls"), [1, 0, 0])

    sim, untroubled = (bare(5, steering=[Brittle()], wander={}) for _ in range(2))
    sim.step(3)
    sim.send("snap")
    with pytest.raises(RuntimeError):
        sim.step(5)
    assert sim.tick == 3
    assert same(next(frames(sim, 1, 4)), next(frames(untroubled, 1, 7)))


def test_a_plugin_may_send_and_look_within_a_tick_but_not_step():
    class Caller(State):
        def update(self, group):
            sim.send(f"saw {len(sim.frame().id)}")
            with pytest.raises(InputError, match="within a tick"):
                sim.step()

    sim = bare(4, brain=machine(a=Caller(**goes("b", on="saw 4")), b={}))
    sim.step(2)
    assert sim.orn(0).state == "b"


def test_a_snapshot_is_not_touched_by_what_follows():
    sim = Simulation(BUSY)
    snapshot, before = sim.snapshot(), sim.frame()
    sim.orn(0).position = [1, 2, 3]
    sim.step(20)
    sim.scatter()
    sim.restore(snapshot)
    assert same(sim.frame(), before)


@pytest.mark.parametrize("preset", ["classic", "ecosystem"])
def test_later_ticks_write_to_no_array_that_a_snapshot_or_a_shared_frame_holds(preset):
    sim, held = Simulation(preset), []
    for _ in range(10):
        sim.step()
        frame = sim.shared_frame()
        arrays = [frame.position, frame.orientation, *sim.snapshot().orns.arrays.values()]
        held += [(array, array.copy()) for array in arrays]
    sim.step(5)
    assert all(np.array_equal(array, copied) for array, copied in held)


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda sim: pickle.loads(pickle.dumps(sim))])
def test_a_simulation_can_be_copied(clone):
    sim = Simulation(BUSY)
    sim.step(5)
    assert same(next(frames(clone(sim), 1, 9)), next(frames(sim, 1, 9)))


@pytest.mark.parametrize(
    ("slip", "message"),
    [
        (lambda sim: sim.apply({"numB": 9}), r"sim\.scene\.changed"),
        (lambda sim: Simulation(9), "not int"),
        (lambda sim: sim.restore("flock.npz"), r"Simulation\.load"),
        (lambda sim: sim.beckon([1, 2]), r"shape \(3,\)"),
        (lambda sim: sim.beckon("up"), r"shape \(3,\)"),
        (lambda sim: sim.watch("me"), "id"),
        (lambda sim: sim.place(position=[[1, 2, 3], [1]]), "shape"),
        (lambda sim: setattr(sim.orn(0), "anything", 5), "anything"),
        (lambda sim: setattr(sim.orn(0), "velocty", 5), 'Did you mean "velocity"'),
        (lambda sim: setattr(sim.orn(0), "tribe", 1), "cannot be set"),
        (lambda sim: sim.orn(0).sense("hungr"), 'Did you mean "hunger"'),
    ],
)
def test_a_slip_gets_a_clear_error(slip, message):
    sim = Simulation("classic")
    before = sim.frame()
    with pytest.raises(InputError, match=message):
        slip(sim)
    assert same(sim.frame(), before)


def test_numpy_values_in_the_cursor_can_be_saved(tmp_path):
    sim = Simulation("classic")
    sim.beckon(np.float32([1, 2, 3]), threat=np.True_)
    sim.save(tmp_path / "kept")
    assert same(next(frames(Simulation.load(tmp_path / "kept"), 1, 9)), next(frames(sim, 1, 9)))
