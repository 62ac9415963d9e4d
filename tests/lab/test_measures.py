"""Each measure against values worked by hand or by brute force."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from pytest import approx

from orndroids.base.frame import Stage, TribeStyle
from orndroids.lab.measures import Measures, mean_values, measure_frame
from tests.formats.frames import frame_of

ANGLES = np.linspace(0, 2 * np.pi, 12, endpoint=False)
RING = np.column_stack([np.cos(ANGLES), np.zeros(12), np.sin(ANGLES)])


def lattice(side, corner=0):
    return np.indices((side,) * 3).reshape(3, -1).T + np.array(corner)


def test_a_mill_and_a_parallel_flock():
    mill = Measures(frame_of(5 + 2 * RING, 3 * np.cross(RING, [0, 1, 0])))
    assert (mill.polarization, mill.milling) == approx((0, 1), abs=1e-6)
    assert (mill.speed, mill.extent) == approx((3, 4))
    assert mill.nearest_neighbour_distance == approx(4 * np.sin(np.pi / 12))
    parallel = Measures(frame_of(RING, [0, 0, 2]))
    assert (parallel.polarization, parallel.milling) == approx((1, 0), abs=1e-6)
    assert parallel.correlation_length is None


def test_polarization_weighs_headings_and_not_speeds():
    frame = frame_of([[0, 0, 0], [1, 0, 0]], [[9, 0, 0], [0, 1, 0]])
    assert Measures(frame).polarization == approx(np.sqrt(0.5))


def test_random_headings_give_the_known_polarization():
    random = np.random.default_rng(0)
    frames = (frame_of(np.zeros((50, 3)), random.normal(size=(50, 3))) for _ in range(400))
    mean = np.mean([Measures(frame).polarization for frame in frames])
    assert mean == approx(np.sqrt(8 / (3 * np.pi * 50)), rel=0.06)


@pytest.mark.parametrize("edges", ["open", "wrap"])
def test_spacing_and_purity_equal_brute_force(edges):
    random = np.random.default_rng(1)
    stage = Stage((TribeStyle("a"), TribeStyle("b")), 10.0, edges)
    frame = frame_of(random.uniform(-5, 5, (200, 3)), tribe=random.integers(0, 2, 200), stage=stage)
    offsets = frame.position[:, None].astype(float) - frame.position
    if edges == "wrap":
        offsets -= 10 * np.round(offsets / 10)
    distance = np.linalg.norm(offsets, axis=2)
    apart = distance + np.diag(np.full(200, np.inf))
    pure, second = frame.tribe[apart.argmin(axis=1)] == frame.tribe, frame.tribe == 1
    whole, (_, tribe) = measure_frame(frame)
    assert whole["nearest_neighbour_distance"] == approx(apart.min(axis=1).mean())
    assert tribe["nearest_neighbour_distance"] == approx(
        apart[second][:, second].min(axis=1).mean()
    )
    assert (whole["purity"], tribe["purity"]) == approx((pure.mean(), pure[second].mean()))
    assert whole["extent"] == approx(distance.max())


def test_groups_are_counted_without_stragglers():
    clumps = [lattice(3), lattice(4, 20), lattice(2, [0, 30, 0]), [[-40, 0, 0]]]
    frame = frame_of(np.concatenate(clumps), tribe=[0] * 27 + [1] * 73)
    whole, tribes = measure_frame(frame)
    assert [values["groups"] for values in (whole, *tribes)] == [3, 1, 2]


def test_a_flock_across_a_wrapped_corner_measures_as_it_does_whole():
    random = np.random.default_rng(2)
    position = random.uniform(-2, 2, (150, 3))
    frame = frame_of(position, np.cross(position, [0, 1, 0]) + random.normal(0, 0.3, (150, 3)))
    stage = replace(frame.stage, size=20.0, edges="wrap")
    split = replace(frame, position=(frame.position + 20.5) % 20 - 10, stage=stage)
    assert Measures(frame).milling > 0.7
    assert Measures(split).values() == approx(Measures(frame).values(), rel=1e-3)


@pytest.mark.parametrize("count", [400, 5000])
def test_correlation_length_of_a_sheared_line(count):
    # With δv = x on a line of length L, C(r) ∝ (L − r)² / 12 − r² / 4, zero at L / (1 + √3).
    x = np.linspace(-5, 5, count)
    frame = frame_of(np.outer(x, [1, 0, 0]), np.outer(x, [0, 0.1, 0]) + np.array([0, 0, 4]))
    assert Measures(frame).correlation_length == approx(10 / (1 + np.sqrt(3)), rel=0.01)


def test_one_odd_pair_does_not_end_the_correlation():
    x = np.linspace(-5, 5, 30)
    position, velocity = np.outer(x, [1, 0, 0]), np.outer(x, [0, 0.1, 0]) + np.array([0, 0, 4])
    position[0] = position[-1] + 0.01  # The closest two now fly opposite ways.
    assert Measures(frame_of(position, velocity)).correlation_length > 2


def test_nobody_one_orn_and_a_crowd_on_one_spot():
    nobody, one = Measures(frame_of([])).values(), Measures(frame_of([1, 2, 3])).values()
    assert {name for name, value in nobody.items() if value is not None} == {"count", "groups"}
    assert [one[name] for name in ("polarization", "groups", "purity", "milling")] == [
        1,
        0,
        None,
        None,
    ]
    assert Measures(frame_of([[0, 0, 0], [5, 0, 0]])).groups == 1
    assert mean_values([nobody, one])["polarization"] == 1
    heap = Measures(frame_of(np.ones((20_000, 3)))).values()
    assert (heap["nearest_neighbour_distance"], heap["groups"]) == approx((0, 1), abs=1e-9)


def test_neighbours_that_disagree_have_no_correlation_length():
    x = np.arange(40)
    frame = frame_of(np.outer(x, [1, 0, 0]), np.outer((-1) ** x, [0, 1, 0]))
    assert Measures(frame).correlation_length is None


def test_unknown_velocities_and_headings_are_left_out():
    x = np.linspace(-5, 5, 60)
    position, velocity = np.outer(x, [1, 0, 0]), np.outer(x, [0, 0.1, 0]) + np.array([0, 0, 4])
    known = Measures(frame_of(position, velocity))
    mixed = frame_of([*position, *RING], [*velocity, *(-9 * RING)])
    strangers = mixed.id[60:]
    mixed = replace(mixed, unknown_velocity=strangers, unknown_heading=strangers)
    names = ("polarization", "milling", "speed", "correlation_length")
    assert Measures(mixed).values(names) == approx(known.values(names) | {"count": 72})
    nothing = replace(mixed, unknown_velocity=mixed.id, unknown_heading=mixed.id)
    assert Measures(nothing).values(names) == {"count": 72, **dict.fromkeys(names)}


@pytest.mark.parametrize(
    "periods",
    [((10, 0, 0), (0, 4, 0), (0, 0, 7)), ((0, 4, 0),), ((10, 0, 0), (3, 6, 0), (1, -2, 7))],
    ids=["oblong", "slab", "tilted"],
)
def test_spacing_in_other_programs_boxes_equals_brute_force(periods):
    position = np.random.default_rng(3).uniform(-5, 5, (80, 3))
    frame = frame_of(position, stage=Stage((TribeStyle("a"),), 10.0, lattice=periods))
    shifts = np.array(list(product(range(-3, 4), repeat=len(periods)))) @ np.array(periods)
    offsets = position[:, None, None] - position[:, None] + shifts
    apart = np.linalg.norm(offsets, axis=3).min(axis=2) + np.diag(np.full(80, np.inf))
    assert Measures(frame).nearest_neighbour_distance == approx(apart.min(axis=1).mean(), rel=1e-5)
