"""Expressions over neighbours, and the behaviour `pair`, against brute force."""

import numba
import numpy as np
import pytest
from numpy.testing import assert_allclose

from orndroids import Scene, SceneError, Sensor, Simulation, State
from orndroids.base import rng
from orndroids.flock import programs
from orndroids.steering import Pair
from tests.brains.test_brains import goes, machine, names
from tests.simulation.flocks import accelerations, bare, same

WORLDS = [
    (20, {"edges": "wrap", "size": 1.5}),  # The radius is more than half of it.
    (200, {"edges": "wrap", "size": 2.6}),
    (500, {"edges": "wrap", "size": 7}),
    (300, {"edges": "wrap", "size": 9, "plane": "xz"}),
    (300, {"edges": "open", "size": 12, "plane": "xy"}),
    (400, {"edges": "open", "size": 12}),  # Many have nobody near.
    (1, {"edges": "open", "size": 1}),
]


def asked(sim, question):
    """What a function of a group gives for everyone, in order of id, during the next tick."""
    answers = []

    class Ask(State):
        listed = False

        def update(self, group):
            answers.append(question(group.take(np.argsort(group.id))))

    sim.apply(sim.scene.changed({"brain": machine(a=Ask())}))
    before = sim.snapshot()
    sim.step()
    sim.restore(before)
    return answers[0]


def sensed(sim, expression):
    return asked(sim, lambda group: group.sense(expression))


def strewn(count, world, **keys):
    """Three tribes, some of whom share a spot. `u` needs float64, and `w` has no end of faults."""
    draw = np.random.default_rng(count)
    sim = bare(count, min(count, 3), world=world, variables={"u": 0, "w": 0}, **keys)
    places = draw.uniform(-0.5, 0.5, (count, 3)) * world["size"]
    places[count - count // 10 :] = places[: count // 10]
    sim.place(position=places, velocity=draw.normal(size=(count, 3)))
    sim.set_variable("u", 1e9 + draw.normal(size=count))
    sim.set_variable("w", draw.choice([0, 1, -1, 2.5, -0.5, 3], count))
    return sim


class Pairs:
    """Every pair of Orns, as (N, N) arrays."""

    def __init__(self, sim, radius=1.0):
        self.frame = frame = sim.frame()
        self.offset = frame.position[None].astype(float) - frame.position[:, None]
        if frame.stage.edges == "wrap":
            self.offset -= frame.stage.size * np.rint(self.offset / frame.stage.size)
        self.distance = np.linalg.norm(self.offset, axis=2)
        self.near = (self.distance <= np.reshape(radius, (-1, 1))) & ~np.eye(
            len(frame.id), dtype=bool
        )
        self.other_u, self.other_w = sim.variable("u")[None], sim.variable("w")[None]
        self.u, self.w = self.other_u.T, self.other_w.T
        self.mates = frame.tribe[None] == frame.tribe[:, None]

    @np.errstate(all="ignore")
    def combined(self, how, value):
        values = np.broadcast_to(value(self), self.near.shape).astype(float)
        if how in ("min", "max"):
            return getattr(np, how)(
                values, 1, where=self.near, initial=np.inf if how == "min" else -np.inf
            )
        total = np.sum(values, 1, where=self.near)
        return total if how == "sum" else total / np.maximum(self.near.sum(1), 1)


VALUES = {
    "1": lambda p: 1,
    "distance": lambda p: p.distance,
    "other.is_tribe_1": lambda p: p.frame.tribe[None] == 0,
    "other.id - id": lambda p: p.frame.id[None] - p.frame.id[:, None],
    "other.u - u": lambda p: p.other_u - p.u,
    "(other.tribe == tribe) * (dx + 2 * dy - dz)": lambda p: p.mates * (p.offset @ [1, 2, -1]),
    "other.w / w": lambda p: p.other_w / p.w,
    "other.vx > mean(vx)": lambda p: p.frame.velocity[:, 0] > p.frame.velocity[:, 0].mean(),
}


@pytest.mark.parametrize(("count", "world"), WORLDS)
@pytest.mark.parametrize("how", ["sum", "mean", "min", "max"])
def test_they_equal_brute_force(how, count, world):
    sim = strewn(count, world)
    pairs = Pairs(sim)
    results = asked(sim, lambda group: [group.sense(f"{how}_near({v}, 1)") for v in VALUES])
    for (text, value), result in zip(VALUES.items(), results, strict=True):
        assert_allclose(result, pairs.combined(how, value), rtol=1e-5, atol=2e-5, err_msg=text)


OF_ONE = "abs sign floor ceil round sqrt exp log sin cos tan tanh"
# Of A, an Orn's own number, and B, its neighbour's.
OPERATIONS = {
    "A + B": np.add,
    "A - B": np.subtract,
    "A * B": np.multiply,
    "A / B": np.divide,
    "A // B": lambda a, b: np.floor(a / b),
    "A % B": np.mod,
    "A ** B": np.power,
    "(A - B) ** 2": lambda a, b: (a - b) ** 2,
    "(A - B) ** 7": lambda a, b: (a - b) ** 7,
    "(" * 20 + "sign(A - B)" + " ** 11)" * 20: lambda a, b: np.sign(a - b),
    "-(A + B) + +B": lambda a, b: -(a + b) + b,
    "A < B": np.less,
    "A <= B": np.less_equal,
    "A > B": np.greater,
    "A >= B": np.greater_equal,
    "A == B": np.equal,
    "A != B": np.not_equal,
    "0 < A < B": lambda a, b: (a > 0) & (a < b),
    "A and B": np.logical_and,
    "A or B": np.logical_or,
    "not A - B": lambda a, b: np.logical_not(a - b),
    "A if B else 7": lambda a, b: np.where(b, a, 7),
    "min(A, B)": np.minimum,
    "max(A, B)": np.maximum,
    "clamp(A, -0.7, B)": lambda a, b: np.clip(a, -0.7, b),
    "atan2(A, B) / pi": lambda a, b: np.arctan2(a, b) / np.pi,
} | {f"{name}(A - B)": lambda a, b, name=name: getattr(np, name)(a - b) for name in OF_ONE.split()}


def test_every_operation_is_numpys_alone_and_for_a_pair():
    numbers = np.array([0, 1, -1, 2.5, -0.5, 3, np.inf, -np.inf, np.nan])
    own, other = (each.ravel() for each in np.meshgrid(numbers, numbers))
    first, second = np.concatenate([own, other]), np.concatenate([other, own])

    class First(Sensor):
        listed = False

        def read(self, group):
            return first[group.id]

    class Second(First):
        def read(self, group):
            return second[group.id]

    # Each has one neighbour, whose first number is its own second.
    sim = bare(len(first), sensors={"one": First(), "two": Second()})
    sim.place(position=np.outer(np.arange(len(first)) % len(own), [3, 0, 0]))
    texts = [text.replace("A", "one").replace("B", "two") for text in OPERATIONS]
    alone = asked(sim, lambda group: [group.sense(text) for text in texts])
    texts = [f"sum_near({text.replace('two', 'other.one')}, 1)" for text in texts]
    paired = asked(sim, lambda group: [group.sense(text) for text in texts])
    for (text, function), *results in zip(OPERATIONS.items(), alone, paired, strict=True):
        with np.errstate(all="ignore"):
            expected = function(first, second).astype(float)
        for result in results:
            assert_allclose(result.astype(float), expected, rtol=1e-12, err_msg=text)


@pytest.mark.parametrize(("count", "world"), WORLDS[:-1])
def test_a_radius_may_be_an_expression(count, world):
    sim = strewn(count, world, globals={"reach": 1.3})
    w = sim.variable("w")
    with np.errstate(all="ignore"):
        radii = {
            "reach": 1.3,
            "w / 2": w / 2,
            "1 / w": 1 / w,
            "sqrt(w)": np.sqrt(w),
            "1 / 0": np.inf,
        }
    for text, radius in radii.items():
        assert np.array_equal(sensed(sim, f"sum_near(1, {text})"), Pairs(sim, radius).near.sum(1))


@pytest.mark.parametrize(("count", "world"), WORLDS)
def test_some_orns_get_what_they_get_among_all(count, world):
    text = "sum_near(other.u * w, 1)"
    sim = strewn(count, world)
    some = asked(sim, lambda group: group.where(group.id % 7 == 0).sense(text))
    assert_allclose(some, sensed(sim, text)[::7], rtol=1e-14)
    assert not len(asked(sim, lambda group: group.where(False).sense(text)))


@pytest.mark.parametrize(("count", "world"), WORLDS)
def test_neighbour_count_is_of_tribe_mates(count, world):
    sim = strewn(count, world, globals={"tribe": 5})
    pairs = Pairs(sim, 3)
    assert np.array_equal(sensed(sim, "neighbour_count"), (pairs.near & pairs.mates).sum(1))


@pytest.mark.parametrize(("count", "world"), WORLDS)
def test_pair_equals_brute_force(count, world):
    sim = strewn(count, world)
    rule = Pair(radius=1, toward="other.w - 0.5 / distance", match="other.is_tribe_1 + w")
    pairs = Pairs(sim)
    distance = np.where(pairs.distance > 0, pairs.distance, np.inf)
    pull = (pairs.other_w - 0.5 / distance) / distance * pairs.near
    share = ((pairs.frame.tribe[None] == 0) + pairs.w) * pairs.near
    difference = pairs.frame.velocity[None] - pairs.frame.velocity[:, None]
    expected = (pull[..., None] * pairs.offset + share[..., None] * difference).sum(1)
    assert_allclose(asked(sim, rule.force), expected, rtol=1e-3, atol=1e-3)


def test_pair_steers_and_a_new_rule_compiles_nothing():
    sim = bare(2, steering=[{"kind": "pair", "radius": 5, "toward": "1 - 2 / distance"}])
    places, still = np.array([[0, 0, 0], [4, 0, 0]]), np.zeros((2, 3))
    assert_allclose(accelerations(sim, places, still)[:, 0], [0.5, -0.5], rtol=1e-3)
    sim.apply(sim.scene.changed({"steering.0.toward": "-exp(other.id) * distance"}))
    assert_allclose(accelerations(sim, places, still)[:, 0], [-4 * np.e, 4], rtol=1e-3)
    assert len(programs._run_clusters.signatures) == 1


@pytest.mark.parametrize("rule", ["1 / 0", "0 / 0", "-1 / distance ** 12", "1e300"])
def test_no_rule_stops_the_flight(rule):
    sim = bare(3, steering=[Pair(toward=rule, match=rule)], motion={"max_speed": 5})
    sim.place(position=[[0, 0, 0], [0, 0, 0], [1e-5, 0, 0]])
    sim.step(3)
    assert np.isfinite(sim.frame().position).all()


def test_neighbours_are_read_as_they_were_at_the_start_of_the_tick():
    seen = []

    class Meddle(State):
        listed = False

        def update(self, group):
            group.remember("mark", 100)
            group.position, group.velocity = np.outer(group.id, [50, 0, 0]), 0
            near = group.neighbours(2.5, tribes="all")
            for text in ("other.mark", "other.speed", "distance", "mark"):
                seen.append(group.sense(f"sum_near({text}, 2.5)").tolist())
            seen.extend([near.sense("mark").tolist(), near.sense("speed > 1.5").tolist()])

    sim = bare(2, brain=machine(a=Meddle()), variables={"mark": 0})
    sim.place(position=[[0, 0, 0], [2, 0, 0]], velocity=[[1, 0, 0], [2, 0, 0]])
    sim.set_variable("mark", [3, 4])
    sim.step()
    assert seen == [[4, 3], [2, 1], [2, 2], [100, 100], [4, 3], [True, False]]


def test_a_state_passes_along_a_line_by_one_orn_a_tick():
    caught = goes("sick", when="id == 0 or sum_near(other.is_sick, 1.5)")
    captions = ["{count(is_well and max_near(other.is_sick, 1.5) > 0)} at risk"]
    sim = bare(
        6, brain={"start": "well", "states": {"well": caught, "sick": {}}}, captions=captions
    )
    sim.place(position=np.outer(np.arange(6), [1, 0, 0]), velocity=np.zeros((6, 3)))
    sim.step(3)
    assert names(sim) == ["sick"] * 3 + ["well"] * 3 and sim.frame().captions == ("1 at risk",)


def coupled(count):
    drift = {"kind": "add", "variable": "u", "amount": "id / 7 + mean_near(sin(other.u - u), 1)"}
    rule = Pair(radius=1, toward="cos(other.u - u) - 0.3 / distance", match=0.1)
    world = {"edges": "wrap", "neighbours": 10, "start": "uniform"}
    brain = machine(a={"on_update": [drift], "steering": [rule]})
    return bare(count, brain=brain, variables={"u": 0}, world=world, motion={"max_speed": 2})


def test_the_bits_are_the_same_at_any_thread_count_and_after_a_snapshot(tmp_path):
    most, (one, many) = numba.get_num_threads(), (coupled(4500), coupled(4500))
    try:
        numba.set_num_threads(1)
        one.step(70)
    finally:
        numba.set_num_threads(most)
    many.step(30)
    many.save(tmp_path / "kept")
    many = Simulation.load(tmp_path / "kept")
    many.step(40)
    assert same(one.frame(), many.frame())
    assert np.array_equal(one.variable("u"), many.variable("u"))


def test_the_bits_are_the_same_in_any_order_of_rows(monkeypatch):
    plain, sorted_by_place = coupled(600), coupled(600)
    plain.step(70)
    monkeypatch.setattr("orndroids.simulation.step._WORTH_SORTING", 0)
    sorted_by_place.step(70)
    assert (np.diff(sorted_by_place.snapshot().orns.id) < 0).any()
    assert np.array_equal(plain.variable("u"), sorted_by_place.variable("u"))


NEW_NAMES = ["id", "ID", "tribe", "vx", "pi", "distance", "dx", "other", "floor", "sum_near"]


@pytest.mark.parametrize("name", NEW_NAMES)
@pytest.mark.parametrize("table", ["variables", "globals"])
def test_a_scenes_own_name_wins_over_a_new_built_in(table, name):
    sim = bare(2, **{table: {name: 7}})
    sim.place(position=[[0, 0, 0], [1, 0, 0]])
    assert sensed(sim, f"{name} + sum_near({name} * other.{name}, 2)").tolist() == [56, 56]


def test_so_do_its_sensors_its_scents_and_a_users_class(monkeypatch):
    monkeypatch.setattr(Sensor, "kinds", dict(Sensor.kinds))

    class Id(Sensor):
        def read(self, group):
            return 40

    keys = {"places": {"other": {}}, "tribes": [{"name": "distance"}], "scents": {"pi": {}}}
    sim = bare(2, sensors={"distance": "height"}, **keys)
    sim.place(position=[[0, 2, 0], [1, 2, 0]])
    assert sensed(sim, "id + pi + is_distance + sum_near(distance, 2)").tolist() == [43, 43]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("other.speed > 1", "other.speed means something only in the first part of sum_near"),
        ("sum_near(1, other.speed)", "other.speed means something only"),
        ("sum_near(mean(other.speed), 2)", "other.speed means something only"),
        ("distance < 2", 'no sensor "distance". It means something only'),
        ("sum_near(other.sped, 2)", 'no sensor "sped". Did you mean "speed"'),
        ("sum_near(others.speed, 2)", "Write other.speed"),
        ("sum_near(other.speed.real, 2)", "not allowed"),
        ("sum_near(other.__class__, 2)", "no sensor"),
        ("sum_near(max_near(1, 2), 2)", "cannot stand inside another.*Set a variable"),
        ("sum_naer(1, 2)", 'Did you mean "sum_near"'),
        ("sum_near(other.speed)", "takes a value and a radius"),
        ("sum_near(1, -2)", "must be above 0"),
        ("sum_near(other.state == 'sick', 2)", "write is_NAME"),
        ("count_near(other.speed, 2)", "add up a condition"),
        ("random() < 0.1", "The sensor chance"),
        ("hurt & ate", 'write "and"'),
        ("speed ^ 2", r"write \*\*"),
        ("0<(" * 20 + "x" + ")<1" * 20, "at most 100 parts"),
    ],
)
def test_a_mistake_is_explained(text, message):
    with pytest.raises(SceneError, match=f"captions.0.text: .*{message}"):
        Scene().changed({"captions": [f"{{{text}}}"]})


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"radius": 0}, "radius: must be above 0"),
        ({"radius": "other.speed"}, "radius: other.speed means something only"),
        ({"toward": "sum_near(1, 2)"}, "toward: .*cannot stand inside"),
        ({"match": "other.is_red"}, 'match: there is no sensor "is_red"'),
    ],
)
def test_a_mistake_in_a_pair_is_explained(keys, message):
    with pytest.raises(SceneError, match=message):
        Scene().changed({"steering": [{"kind": "pair", **keys}]})


def test_they_stand_wherever_an_expression_may():
    count = "sum_near(1, 1.5)"
    sim = bare(
        3,
        steering=[
            {"kind": "flow", "velocity": [0, count, 0], "weight": 1},
            {"kind": "go_to", "target": [0, 0, count], "weight": 0},
        ],
        measures={"links": f"total({count}) / 2"},
        look={"glow": count, "colour_by": "id"},
    )
    sim.place(position=np.outer(range(3), [1, 0, 0]))
    frame = sim.frame()
    assert frame.extra["look.glow"].tolist() == sim.sense(count).tolist() == [1, 2, 1]
    assert frame.measures["links"] == 2
    assert_allclose(accelerations(sim, frame.position)[:, 1], [1, 2, 1], rtol=1e-4)


def test_conways_glider_crosses_a_wrapping_board():
    rule = "sum_near(other.alive, 1.5) == 3 or alive and sum_near(other.alive, 1.5) == 2"
    brain = machine(a={"on_update": [{"kind": "set", "variable": "alive", "to": rule}]})
    world = {"edges": "wrap", "plane": "xy", "size": 10}
    sim = bare(100, brain=brain, variables={"alive": 0}, world=world)
    places = np.indices((10, 10, 1)).reshape(3, -1).T - [5, 5, 0]
    sim.place(position=places, velocity=0 * places)
    board = np.zeros((10, 10))
    board[:3, :3] = [[0, 1, 0], [0, 0, 1], [1, 1, 1]]
    sim.set_variable("alive", board.ravel())
    sim.step(4 * 9)
    assert np.array_equal(sim.variable("alive"), np.roll(board, 9, (0, 1)).ravel())


def test_a_lennard_jones_gas_cools_into_a_hexagonal_crystal():
    rule = Pair(radius=2, toward="20 * (1 / distance ** 7 - 1 / distance ** 13)", match=1)
    world = {"plane": "xy", "start_spacing": 0.9}
    sim = bare(100, steering=[rule], world=world, motion={"max_speed": 1}, tick_rate=120)
    sim.step(1500)
    assert np.median(sim.sense("min_near(distance, 2)")) == pytest.approx(0.99, abs=0.02)
    assert np.mean(sim.sense("sum_near(1, 1.2) == 6")) > 0.25


def test_the_inspector_shows_a_pairs_radius_and_neighbours():
    sim = bare(3, 2, steering=[Pair(radius="reach", toward=1)], globals={"reach": 1.5})
    sim.place(position=np.outer(range(3), [1, 0, 0]))
    sim.watch(0)
    assert sim.inspect().radii == {"pair": 1.5} and list(sim.inspect().neighbours) == [1]


def test_a_world_with_nobody_left_can_still_be_measured():
    sim = bare(3, measures={"links": "total(sum_near(other.speed, speed))"})
    sim.remove([0, 1, 2])
    assert sim.frame().measures["links"] == 0 and not len(sim.sense("neighbour_count"))


@pytest.mark.parametrize(("name", "most"), [("exp", 700), ("sin", 30), ("cos", 30)])
def test_series_are_right_over_their_whole_range(name, most):
    numbers = np.random.default_rng(0).uniform(-most, most, 2000)
    sim = bare(len(numbers), variables={"number": 0})
    sim.place(position=np.outer(np.arange(len(numbers)) // 2, [3, 0, 0]))
    sim.set_variable("number", numbers)
    found = sim.sense(f"sum_near({name}(number + 0 * distance), 1)")
    assert_allclose(found, getattr(np, name)(numbers), rtol=1e-12, atol=0 if most > 30 else 1e-14)


def test_compiled_draws_are_numpys():
    def both(group):
        return [group.random("luck"), rng.uniform(group.stream("luck"), group.id)[0]]

    assert np.array_equal(*asked(bare(500), both))
