"""Machines, trees, tables and planners."""

import logging
import random
import re

import numpy as np
import pytest

from orndroids import InputError, Scene, SceneError, Simulation, State, load_scene
from orndroids.brains.planner import Facts, Operator, cheapest_plan, first_steps
from tests.simulation.flocks import bare, frames


def names(sim):
    frame = sim.frame()
    return [frame.state_names[state] for state in frame.state]


def at_heights(sim, *heights):
    """The states after one tick at these heights, which the `height` sensor reads."""
    sim.place(position=np.outer(heights, [0, 1, 0]), velocity=np.zeros((len(heights), 3)))
    sim.step()
    return names(sim)


def machine(start="a", **states):
    return {"start": start, "states": states}


def goes(to, **keys):
    return {"transitions": [{"to": to, **keys}]}


TURNSTILE = machine(
    "locked", locked=goes("unlocked", on="coin"), unlocked=goes("locked", on="push")
)


def test_turnstile():
    sim, history = bare(2, brain=TURNSTILE), []
    for event in ("push", "coin", "coin", None, "push", "push"):
        if event:
            sim.send(event)
        sim.step()
        history.append(sim.orn(1).state)
    assert history == ["locked", "unlocked", "unlocked", "unlocked", "locked", "locked"]


def test_events_sent_together_arrive_in_order():
    sim = bare(1, brain=TURNSTILE)
    sim.send("coin")
    sim.send("push")
    assert [names(sim)[0] for _ in frames(sim, 3)] == ["unlocked", "locked", "locked"]


def test_python_states_enter_update_and_exit_once_per_group():
    log = []

    class Logged(State):
        name: str
        then: str

        def enter(self, group):
            log.append(f"enter {self.name} {len(group)}")

        def update(self, group):
            log.append(f"update {self.name} {len(group)}")

        def exit(self, group):
            log.append(f"exit {self.name} {len(group)}")

        def next(self, group):
            yield self.then, (group.event == "go") & (group.id < 30)

    sim = bare(100, brain=machine(a=Logged(name="a", then="b"), b=Logged(name="b", then="c")))
    sim.send("go")
    sim.step()
    assert log == ["enter a 100", "exit a 30", "enter b 30", "update a 70", "update b 30"]
    with pytest.raises(InputError, match=r'Logged\.next names no state "c"'):
        sim.step()


def test_one_transition_a_tick_with_any_state_first_and_refusals_skipped():
    ways = [{"to": "picky", "when": "height > 1"}, {"to": "b", "when": "height > 1"}]
    brain = machine(
        a={"transitions": ways}, b=goes("a"), picky={"enter_if": "height > 5"}, panic={}
    ) | {"from_any": [{"to": "panic", "when": "height > 10"}]}
    assert at_heights(bare(4, brain=brain), 0, 2, 6, 11) == ["a", "b", "picky", "panic"]


def test_a_timer_counts_seconds_at_any_tick_rate():
    for rate in (10, 60, 144):
        sim = bare(1, brain=machine(a=goes("b", after=0.5), b={}), tick_rate=rate)
        assert [names(sim)[0] for _ in frames(sim, rate)].count("a") == rate // 2


def test_a_minimum_dwell_stops_flicker():
    brain = machine(
        a=goes("b", when="height > 0"), b=goes("a", when="height < 0") | {"min_dwell": 0.1}
    )
    sim = bare(1, brain=brain)
    assert "".join(at_heights(sim, (-1) ** tick)[0] for tick in range(9)) == "bbbbbbbab"


def test_an_action_sends_an_event():
    brain = machine(
        a=goes("b", on="look"), b={}, c={"on_enter": [{"kind": "send", "event": "look"}]}
    )
    brain["states"]["a"]["transitions"].append({"to": "c", "when": "height > 0"})
    sim = bare(2, brain=brain)
    assert [at_heights(sim, 0, 1) for _ in range(2)] == [["a", "c"], ["b", "c"]]


TREE = {
    "kind": "tree",
    "start": "high",
    "questions": {
        "high": {"ask": "height > 5", "until": "height < 3", "yes": "soar", "no": "low"},
        "low": {"ask": "height < 0", "yes": "dig", "no": "gate"},
    },
    "states": {"soar": {}, "dig": {}},
}


def test_a_tree_has_states_and_machines_for_leaves_and_hysteresis():
    sim = bare(3, brain=TREE, brains={"gate": TURNSTILE})
    assert at_heights(sim, 6, -1, 1) == ["soar", "dig", "locked"]
    sim.send("coin")
    assert at_heights(sim, 4, 4, 4) == ["soar", "locked", "unlocked"]
    assert at_heights(sim, 2, 6, 4) == ["locked", "soar", "unlocked"]
    sim.watch(2)
    seen = sim.inspect()
    assert (seen.lit, seen.fired) == ({"high", "low", "gate.unlocked"}, "on coin")
    assert seen.lit <= seen.graph.nodes.keys()


def test_the_herbivore_roams_until_hungry_and_then_eats():
    sim, hungriest = Simulation(load_scene("herbivores", numB=20)), 0
    for frame in frames(sim, 60, every=30):
        for number, state in zip(frame.id, names(sim), strict=True):
            hunger = sim.orn(number).sense("hunger")
            assert hunger < 0.501 or state in ("feeding", "searching")
            hungriest = max(hungriest, hunger)
    assert 0.5 < hungriest < 1 and len(frame.id) == 20


def table(**keys):
    states = {name: {} for name in ("up", "down", "rest")}
    return {"kind": "table", "states": states, **keys}


def test_a_table_looks_up_its_percepts():
    rows = {"yes any": "up", "no yes": "down", "no no": "rest"}
    sim = bare(3, brain=table(percepts=["height > 1", "height < -1"], rows=rows))
    assert at_heights(sim, 2, -2, 0) == ["up", "down", "rest"]


def test_a_table_with_memory_looks_up_the_history():
    rows = {"no yes": "up", "yes no": "down"}
    sim = bare(1, brain=table(percepts=["height > 1"], memory=2, rows=rows, otherwise="rest"))
    at_heights(sim, 0)
    assert [at_heights(sim, height)[0] for height in (2, 2, 0, 0)] == ["up", "rest", "down", "rest"]


def exhaustive_cost(start, goal, operators, facts):
    """Relax every edge of the whole situation graph until nothing changes."""
    cost, changed = {start: 0}, True
    while changed:
        changed = False
        for situation in list(cost):
            for needs, gives, price in operators:
                if all(situation[fact] == value for fact, value in needs.items()):
                    after = tuple(gives.get(fact, situation[fact]) for fact in range(facts))
                    if cost[situation] + price < cost.get(after, 1e9):
                        cost[after], changed = cost[situation] + price, True
    met = [paid for s, paid in cost.items() if all(s[f] == value for f, value in goal.items())]
    return min(met, default=None)


def test_the_planner_finds_what_exhaustive_search_finds():
    draw, solved = random.Random(1), 0

    def some(count):
        return {fact: draw.random() < 0.5 for fact in draw.sample(range(6), count)}

    def bits(values):
        return Facts(sum(1 << f for f in values), sum(1 << f for f in values if values[f]))

    for _ in range(400):
        steps = [
            (some(draw.randint(0, 2)), some(draw.randint(1, 3)), draw.randint(1, 9))
            for _ in range(9)
        ]
        start, goal = some(6), some(3)
        operators = tuple(Operator(bits(needs), bits(gives), cost) for needs, gives, cost in steps)
        plan = cheapest_plan(bits(start).true, bits(goal), operators, 6)
        best = exhaustive_cost(tuple(start[fact] for fact in range(6)), goal, steps, 6)
        assert (best or 0) == sum(steps[place][2] for place in plan)
        for place in plan:
            assert steps[place][0].items() <= start.items()
            start |= steps[place][1]
        solved += bool(plan) and goal.items() <= start.items()
    assert solved > 150


PLANNER = {
    "kind": "planner",
    "goals": [{"done": True}],
    "otherwise": "idle",
    "facts": {"high": "height > 5"},
    "steps": {
        "glide": {"needs": {"high": True}, "gives": {"done": True}, "cost": 1, "takes": 9},
        "pack": {"gives": {"packed": True}, "cost": 1.25, "takes": 0.05},
        "walk": {"needs": {"packed": True}, "gives": {"done": True}, "cost": 2, "takes": 9},
        "climb": {"gives": {"high": True}, "cost": 5},
    },
    "states": {name: {} for name in ("glide", "pack", "walk", "climb", "idle")},
}


def test_orns_share_one_search_per_goal_and_replan_when_the_world_changes():
    first_steps.cache_clear()
    sim = bare(1000, brain=PLANNER)
    assert at_heights(sim, *[0, 9] * 500)[:2] == ["pack", "glide"]
    assert first_steps.cache_info().misses == 1
    sim.step(4)
    assert names(sim)[:2] == ["walk", "glide"]
    assert at_heights(sim, *[9, 0] * 500)[:2] == ["glide", "pack"]


def test_foragers_fetch_and_deliver_again_and_again():
    sim = Simulation(load_scene("foragers", numB=10))
    history = np.array([names(sim) for _ in frames(sim, 240, every=15)])
    deliveries = np.sum((history[1:] == "unload") & (history[:-1] != "unload"), axis=0)
    assert deliveries.min() >= 1 and deliveries.mean() > 2


def test_sentries_use_every_state():
    sim = Simulation("sentries")
    assert {n for _ in frames(sim, 120, every=15) for n in names(sim)} == set(
        sim.frame().state_names
    )


def chain(depth):
    questions = {f"q{n}": {"ask": "true", "yes": f"q{n + 1}", "no": "roam"} for n in range(depth)}
    return {"kind": "tree", "start": "q0", "questions": questions, "states": {f"q{depth}": {}}}


@pytest.mark.parametrize(
    ("brain", "message"),
    [
        (
            machine(a=goes("flea"), flee={}),
            'transitions.0.to: there is no state "flea". Did you mean "flee"',
        ),
        ({"states": {"a": {}}}, "start: this is missing"),
        (machine(a=goes("a", when="hungr > 1")), 'no sensor "hungr". Did you mean "hunger"'),
        (machine(a={"steering": ["seak"]}), 'Did you mean "seek"'),
        (machine(a={"on_enter": ["eats"]}), 'Did you mean "eat"'),
        (machine(a=goes("a", after=[3, 1])), "write [1, 3]"),
        ("rome", 'Did you mean "roam"'),
        (TREE, 'no question, state or brain "gate"'),
        (chain(33), "at most 32 deep"),
        (table(percepts=["hurt"] * 5, memory=9), "2^45 entries"),
        (table(percepts=["hurt"], rows={"yes": "up"}), "otherwise: this is missing"),
        (table(percepts=["hurt"], rows={"yes no": "up"}), "a row is 1 words"),
        (PLANNER | {"goals": [{"dome": True}]}, 'Did you mean "done"'),
    ],
)
def test_a_faulty_brain_is_refused_at_load(brain, message):
    with pytest.raises(SceneError, match=re.escape(message)):
        Scene(brain=brain)


def test_a_brain_inside_itself_is_refused():
    with pytest.raises(SceneError, match="never inside themselves"):
        Scene(brains={"gate": TREE})


def test_an_unreachable_state_is_a_warning(tmp_path, caplog):
    (path := tmp_path / "s.toml").write_text(
        '[brains.b]\nstart = "a"\nstates.a = {}\nstates.z = {}'
    )
    with caplog.at_level(logging.WARNING):
        load_scene(path)
    assert re.search(r"line 4.*states\.z.*unreachable", caplog.text)


@pytest.mark.parametrize("mover", ["force", "constant"])
def test_stop_holds_against_any_steering(mover):
    sim = bare(
        9, brain=machine(a={"on_update": ["stop"], "steering": ["wind"]}), motion={"mover": mover}
    )
    assert np.array_equal(sim.frame().position, next(frames(sim, 1, 30)).position)


def test_a_job_of_one_step_is_entered_again_each_time():
    job = {"kind": "planner", "goals": [{"done": True}], "otherwise": "work"}
    job["steps"] = {"work": {"gives": {"done": True}, "takes": 0.5}}
    job["states"] = {"work": {"on_enter": [{"kind": "take_damage", "amount": 0.1}]}}
    sim = bare(1, brain=job, life={"healing": 0})
    sim.step(100)
    assert sim.orn(0).sense("health") == pytest.approx(0.6)


def test_a_faulty_python_state_is_named():
    class Hasty(State):
        def next(self, group):
            return "a", True

    class Choosy(State):
        def accepts(self, group):
            return group.position > 0

    with pytest.raises(InputError, match=r"Hasty\.next must `yield`"):
        bare(4, brain=machine(a=Hasty())).step()
    with pytest.raises(InputError, match=r"Choosy\.accepts gave shape \(4, 3\)"):
        bare(4, brain=machine(a=Choosy()))
