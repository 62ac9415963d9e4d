"""The compiled neighbour pass against brute force."""

from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.simulation.flocks import accelerations, bare

LOCAL = {"neighbourhood": "radius", "radius": 1}
RULE_SETS = {
    "radius": {},
    "view": {"field_of_view": 140},
    "nearest": {"neighbourhood": "nearest", "nearest": 6},
    "unit sums": {"normalise": True, "field_of_view": 270},
}


def unit(vectors):
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-30)


def brute_force(frame, scene):
    position, velocity = frame.position.astype(float), frame.velocity.astype(float)
    offset = position[None] - position[:, None]
    if scene.world.edges == "wrap":
        offset -= scene.stage.size * np.rint(offset / scene.stage.size)
    distance = np.linalg.norm(offset, axis=2)
    mates = frame.tribe[None] == frame.tribe[:, None]
    np.fill_diagonal(mates, False)
    np.fill_diagonal(distance, 1e30)

    def neighbours(rule):
        far_enough = distance >= getattr(rule, "inner_radius", 0)
        if rule.neighbourhood == "nearest":
            rank = np.where(mates, distance, np.inf).argsort(axis=1).argsort(axis=1)
            return (mates & (rank < rule.nearest) & far_enough)[..., None]
        cosine = np.einsum("ijk,ik->ij", unit(offset), frame.heading)
        seen = cosine >= np.cos(np.radians(rule.field_of_view / 2)) - 1e-6
        return (mates & (distance <= rule.radius) & seen & far_enough)[..., None]

    total = np.zeros_like(position)
    for rule, values in ((scene.cohesion, offset), (scene.alignment, velocity[None])):
        if not rule.enabled:
            continue
        who = neighbours(rule)
        count = np.maximum(who.sum(axis=1), 1)
        if rule.normalise:
            force = unit((unit(values) * who).sum(axis=1))
        elif rule is scene.alignment:
            force = ((values - velocity[:, None]) * who).sum(axis=1) / count
        else:
            scale = rule.radius if rule.neighbourhood == "radius" else rule.spacing
            force = (values * who).sum(axis=1) / count / scale
            force /= np.maximum(np.linalg.norm(force, axis=1, keepdims=True), 1)
        total += rule.weight * force
    if (rule := scene.separation).enabled:
        strength = 1 if rule.normalise else np.maximum(rule.radius / distance - 1, 0)[..., None]
        push = -(unit(offset) * strength * neighbours(rule)).sum(axis=1)
        total += rule.weight * (unit(push) if rule.normalise else push)
    return total


def check(sim, position, seed=0):
    velocity = np.random.default_rng(seed).normal(size=position.shape)
    sim.place(position=position, velocity=velocity)
    frame = sim.frame()
    expected = brute_force(frame, sim.scene)
    assert np.abs(expected).max() > 0.1
    got = accelerations(sim, frame.position, frame.velocity)
    assert_allclose(got, expected, rtol=2e-3, atol=5e-3)


def three_rules(count, world, **rule):
    rules = dict.fromkeys(("cohesion", "separation", "alignment"), {**LOCAL, **rule})  # noqa: RUF024
    return bare(count, 3, world=world, **rules)


@pytest.mark.parametrize("rules", RULE_SETS)
@pytest.mark.parametrize("plane", ["none", "xz", "xy"])
@pytest.mark.parametrize("edges", ["open", "wrap"])
@pytest.mark.parametrize(
    ("count", "size"), [(30, 2.5), (90, 0.9), (120, 2.2), (300, 3.1), (600, 7)]
)
def test_every_neighbourhood_in_worlds_from_one_cell_wide(rules, plane, edges, count, size):
    sim = three_rules(count, {"edges": edges, "plane": plane, "size": size}, **RULE_SETS[rules])
    check(sim, np.random.default_rng(count).uniform(-size / 2, size / 2, (count, 3)))


@pytest.mark.parametrize("rules", ["radius", "nearest"])
@pytest.mark.parametrize("edges", ["open", "wrap"])
def test_a_flock_large_enough_for_threads(rules, edges):
    """Brute force takes the Orns round a few spots, and is compared for those in the middle."""
    size, draws = 14, np.random.default_rng(5)
    sim = three_rules(20_000, {"edges": edges, "size": size}, **RULE_SETS[rules])
    sim.place(position=draws.uniform(-7, 7, (20_000, 3)), velocity=draws.normal(size=(20_000, 3)))
    frame = sim.frame()
    got = accelerations(sim, frame.position, frame.velocity)
    for spot in ((0, 0, 0), (6, -6, 6), (-6.5, 0, 3)):
        offset = frame.position - spot
        away = np.linalg.norm(offset - size * np.rint(offset / size) * (edges == "wrap"), axis=1)
        columns = "position", "velocity", "heading", "tribe"
        near = SimpleNamespace(**{name: getattr(frame, name)[away < 3] for name in columns})
        expected = brute_force(near, sim.scene)[away[away < 3] < 1.2]
        assert len(expected) > 25
        assert_allclose(got[away < 1.2], expected, rtol=2e-3, atol=5e-3)


def test_orns_on_cell_borders_and_on_wrapped_faces_and_corners():
    lattice = np.stack(np.meshgrid(*[np.arange(-2, 2, 0.5)] * 3), axis=-1).reshape(-1, 3)
    check(three_rules(512, {"edges": "wrap", "size": 4}, radius=0.99), lattice)
    check(three_rules(512, {"edges": "open"}, radius=1), lattice)


def test_a_clump_split_over_the_eight_corners():
    clump = 10 + np.random.default_rng(1).normal(size=(400, 3)) * 0.7
    check(three_rules(400, {"edges": "wrap", "size": 20}), clump)


def test_the_nearest_are_found_however_far_they_are():
    rng = np.random.default_rng(2)
    places = rng.normal(size=(300, 3)) * 10 ** rng.uniform(-0.5, 3, (300, 1))
    check(three_rules(300, {}, **RULE_SETS["nearest"]), places)


def test_a_tribe_with_fewer_than_k_uses_all_it_has():
    check(three_rules(7, {}, **RULE_SETS["nearest"]), np.random.default_rng(3).normal(size=(7, 3)))


def test_each_rule_keeps_its_own_neighbourhood():
    sim = bare(
        400,
        2,
        cohesion={"neighbourhood": "radius", "radius": 2.5, "inner_radius": 1},
        separation={"radius": 0.6, "field_of_view": 200},
        alignment={"neighbourhood": "nearest", "nearest": 3},
    )
    check(sim, np.random.default_rng(4).uniform(-4, 4, (400, 3)))


@pytest.mark.parametrize("edges", ["open", "wrap"])
def test_a_tiny_radius_in_a_huge_world(edges):
    rng = np.random.default_rng(5)
    places = rng.uniform(-4e5, 4e5, (200, 3))
    places[:100] = rng.uniform(-0.02, 0.02, (100, 3))
    check(three_rules(200, {"edges": edges, "size": 1e6}, radius=0.01), places)


def test_dodging_across_wrapped_faces_skips_ignored_tribes():
    tribes = [{"name": "a", "relations": {"c": "ignore"}}, {"name": "b"}, {"name": "c"}]
    world = {"edges": "wrap", "size": 5, "plane": "xz"}
    sim = bare(300, 3, dodge={"radius": 0.5, "weight": 1}, tribes=tribes, world=world)
    sim.place(position=np.random.default_rng(6).uniform(-2.5, 2.5, (300, 3)))
    frame = sim.frame()
    offset = frame.position[None] - frame.position[:, None].astype(float)
    offset -= 5 * np.rint(offset / 5)
    me, other = frame.tribe[:, None], frame.tribe[None]
    near = (me != other) & ~((me == 0) & (other == 2)) & (np.linalg.norm(offset, axis=2) < 0.5)
    push = -(unit(offset) * near[..., None]).sum(axis=1)
    # Flying along the push, nobody is ahead, so there is no step aside.
    assert_allclose(accelerations(sim, frame.position, unit(push)), push, atol=2e-3)
