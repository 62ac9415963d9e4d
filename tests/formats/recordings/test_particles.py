"""Our GSD in freud, and the GSD and XYZ of other programs in ours."""

import ase.io
import gsd.fl
import gsd.hoomd
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pytest import approx
from scipy.spatial.transform import Rotation

from orndroids import Simulation, load_scene
from orndroids.formats.opening import load_trajectory
from orndroids.lab.measures import Measures
from orndroids.lab.running import run
from tests.formats.frames import flight, hoomd_file, recorded

STEP = np.array([0.1, 0, 0.05])


def ase_file(path, positions, **options):
    ase.io.write(path, [ase.Atoms(f"H{len(p)}", p, **options) for p in positions])
    return path


each_program = pytest.mark.parametrize(
    ("write", "name"), [(hoomd_file, "a.gsd"), (ase_file, "a.xyz")]
)


@pytest.mark.parametrize("plane", ["xz", "xy", "none"])
def test_freud_finds_a_uniform_flock_uniform(tmp_path, plane):
    freud = pytest.importorskip("freud")
    run(load_scene("vicsek", numB=4000, **{"world.plane": plane}), 0, tmp_path / "a.gsd", 1)
    with gsd.hoomd.open(tmp_path / "a.gsd") as file:
        frame = file[0]
    assert frame.configuration.dimensions == (3 if plane == "none" else 2)
    rdf = freud.density.RDF(5, frame.configuration.box[0] / 4).compute(frame).rdf
    assert_allclose(rdf, 1, atol=0.05)


@pytest.mark.parametrize("every", [20, 250])  # The second is longer than half a lap.
def test_freud_unwraps_straight_flight(tmp_path, every):
    freud = pytest.importorskip("freud")
    scene = load_scene("vicsek", **{"motion.noise": 0, "alignment.enabled": False})
    run(scene, 1000, tmp_path / "a.gsd", every)
    with gsd.hoomd.open(tmp_path / "a.gsd") as file:
        frames = list(file)
    msd = freud.msd.MSD(freud.Box.from_box(frames[0].configuration.box), "direct")
    msd.compute([f.particles.position for f in frames], [f.particles.image for f in frames])
    assert_allclose(msd.msd, (0.03 * every * np.arange(len(frames))) ** 2, rtol=1e-3)


def test_laps_follow_ids_through_births_and_deaths(tmp_path):
    frames = flight()
    with gsd.hoomd.open(recorded(tmp_path / "a.gsd", frames)) as file:
        unwrapped = {}
        for read, flown in zip(file, frames, strict=True):
            places = read.particles.position + 20 * read.particles.image
            for orn, place, wrapped in zip(flown.id, places, flown.position, strict=True):
                assert np.abs(place - unwrapped.get(orn, wrapped)).max() <= 10 * (orn in unwrapped)
                unwrapped[orn] = place


def test_a_flat_world_lies_in_hoomds_plane_and_turns_about_its_z(tmp_path):
    frame = Simulation(load_scene("vicsek")).frame()
    with gsd.hoomd.open(recorded(tmp_path / "a.gsd", [frame])) as file:
        particles = file[0].particles
    assert_array_equal(particles.position, frame.position[:, [0, 2, 1]] * [1, -1, 0])
    turns = Rotation.from_quat(np.roll(particles.orientation, -1, axis=1))
    assert_allclose(1.8 * turns.apply([1, 0, 0]), particles.velocity, atol=1e-5)
    assert_allclose(turns.apply([0, 0, 1]), [[0, 0, 1]] * 400, atol=1e-5)


@each_program
def test_velocities_are_derived_where_a_file_has_none(tmp_path, write, name):
    positions = [np.eye(3) + at * STEP for at in range(4)]
    path = write(tmp_path / name, positions)
    for frame, position in zip(load_trajectory(path), positions, strict=True):
        assert_allclose(frame.position, position, atol=1e-6)
        assert_allclose(frame.velocity, [30 * STEP] * 3, atol=1e-4)
    assert_allclose(load_trajectory(path, up="z", rate=10)[1].velocity[0], [1, 0.5, 0], atol=1e-5)
    alone = Measures(load_trajectory(write(tmp_path / name, positions[:1]))[0])
    assert (alone.speed, alone.polarization) == (None, None)


def test_stated_velocities_are_kept_and_momenta_divided_by_masses(tmp_path):
    positions, velocity = [np.eye(2, 3), np.eye(2, 3) + STEP], np.array([[0.0, 2, 0]] * 2)
    paths = [
        hoomd_file(tmp_path / "a.gsd", positions, velocity=velocity),
        ase_file(tmp_path / "a.xyz", positions, masses=[3, 5], velocities=velocity),
    ]
    for path in paths:
        assert_allclose(load_trajectory(path)[1].velocity, velocity)


def test_hoomds_first_velocities_are_not_taken_for_later_frames(tmp_path):
    with gsd.fl.open(str(tmp_path / "a.gsd"), "w", "HOOMD-blue 5.0", "hoomd", [1, 4]) as file:
        file.write_chunk("particles/N", np.uint32([1]))
        file.write_chunk("particles/velocity", np.float32([[0, 9, 0]]))
        for at in range(3):
            file.write_chunk("particles/position", np.float32([at * STEP]))
            file.end_frame()
    assert_allclose(load_trajectory(tmp_path / "a.gsd")[2].velocity, [30 * STEP], atol=1e-5)


@pytest.mark.parametrize("ending", ["gsd", "xyz"])
@pytest.mark.parametrize(
    "box", [[6, 6, 6, 0, 0, 0], [9, 4, 6, 0, 0, 0], [9, 6, 0, 0, 0, 0], [8, 7, 6, 0.4, -0.2, 0.3]]
)
def test_periodic_boxes_measure_as_in_freud(tmp_path, ending, box):
    freud = pytest.importorskip("freud")
    cell, step = freud.Box.from_box(box), np.array([0.3, 0.4, 0])
    start = cell.make_absolute(np.random.default_rng(0).random((60, 3)))
    positions = [cell.wrap(start + at * step) for at in range(3)]
    if ending == "gsd":
        path = hoomd_file(tmp_path / "a.gsd", positions, box)
    else:
        vectors = cell.to_matrix().T
        cornered = [position + vectors.sum(axis=0) / 2 for position in positions]
        path = ase_file(tmp_path / "a.xyz", cornered, cell=vectors, pbc=[1, 1, box[2] > 0])
    tracks = load_trajectory(path)
    query = {"num_neighbors": 1, "exclude_ii": True}
    nearest = freud.AABBQuery(cell, positions[1]).query(positions[1], query).toNeighborList()
    found = Measures(tracks[1])
    assert found.nearest_neighbour_distance == approx(nearest.distances.mean(), rel=1e-4)
    assert (found.speed, found.polarization) == approx((15, 1), rel=1e-4)
    assert_allclose(tracks.at(0.5 / 30).position, cell.wrap(start + step / 2), atol=1e-4)


def test_a_box_that_changes_and_one_that_does_not_wrap(tmp_path):
    ends = np.array([[0.5, 1, 1], [9.5, 1, 1]])
    atoms = [ase.Atoms("H2", ends, cell=[side, 9, 9], pbc=True) for side in (10, 12)]
    atoms.append(ase.Atoms("H2", ends, cell=[10, 9, 9], pbc=[False, True, True]))
    ase.io.write(tmp_path / "a.xyz", atoms)
    spacings = [Measures(f).nearest_neighbour_distance for f in load_trajectory(tmp_path / "a.xyz")]
    assert spacings == approx([1, 3, 9])


@each_program
def test_a_count_that_changes_never_pairs_strangers(tmp_path, write, name):
    line = np.outer(np.arange(5), [0, 2, 0])
    present = ([0, 1, 2], [0, 1, 2, 3], [0, 1, 2, 3, 4], [0, 2, 3, 4])
    positions = [line[rows] + at * STEP for at, rows in enumerate(present)]
    options = {"typeid": np.array([0, 0, 0, 0, 0])} if write is hoomd_file else {}
    frames = list(load_trajectory(write(tmp_path / name, positions, **options)))
    assert [len(frame.id) for frame in frames] == [3, 4, 5, 4]
    assert [Measures(frame).speed for frame in frames] == approx([30 * np.hypot(0.1, 0.05)] * 4)
    assert [frame.unknown_velocity.tolist() for frame in frames] == [[], [], [4], [1, 2, 3]]
