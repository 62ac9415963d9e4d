"""`orndroids.picture`, and driving a recording or a view from the user's own function."""

import threading
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import patch

import moderngl
import numpy as np
import pytest
from PIL import Image

from orndroids import InputError, Scene, Simulation, load_scene, load_trajectory, picture, record
from orndroids.render import CameraRig, Renderer, Target, headless_context
from orndroids.render.camera.ground import GroundController
from orndroids.render.camera.rig import MODES
from tests.test_docs import ROOT, blocks_of

SIZE = 96, 64


def drawn_afresh(frame, camera="orbit"):
    with headless_context() as ctx:
        cameras = CameraRig(GroundController(SIZE), camera)
        cameras.update(frame, 0)
        renderer, target = Renderer(ctx, live=False), Target(ctx, SIZE, 8)
        renderer.upload(frame)
        renderer.draw(cameras.camera.view(target.viewport), target)
        return np.asarray(target.read())


def test_earlier_pictures_leave_no_trace():
    sims = [
        Simulation(load_scene("classic", look={"colour_by": "x", "trails": 3})),
        Simulation(load_scene("classic", world={"edges": "open"}, look={"shape": "walker"})),
    ]
    for sim in (*sims, *sims):
        for size in (30, 20), (31, 20), (32, 20), (33, 20), SIZE:
            sim.step(3)
            assert picture(sim, size).shape == (size[1], size[0], 3)
        sim.step()
        assert np.array_equal(picture(sim, SIZE), drawn_afresh(sim.frame()))


def test_each_camera_shows_its_own_view():
    sim = Simulation("classic")
    sim.step(100)
    seen = {camera: picture(sim, SIZE, camera) for camera in MODES}
    assert len({each.tobytes() for each in seen.values()}) == 4  # A tour and a timeline start wide.
    assert np.array_equal(seen["eyes"], drawn_afresh(sim.frame(), "eyes"))
    assert np.array_equal(seen["orbit"], picture(sim.frame(), SIZE))
    assert seen["orbit"].dtype == np.uint8 and seen["orbit"].flags.writeable


@pytest.mark.parametrize("keys", [{"world": {"plane": "xz"}}, {"look": {"fixed_camera": True}}])
def test_a_held_orbit_stays_still_as_orns_come_and_go(keys):
    sim = Simulation(Scene(numB=2, numTribes=1, **keys))
    sim.place([[0, 0, 0], [-5, 0, 0]])
    before = picture(sim, SIZE).astype(int)
    sim.remove([1])
    changed = np.abs(picture(sim, SIZE) - before).max(axis=2) > 8
    assert 0 < changed.mean() < 0.05 and not changed[:, SIZE[0] // 2 :].any()


def test_an_orn_sees_what_is_ahead_of_it_the_right_way_up():
    tribes = [{"count": 2}, {"count": 1, "colour": "#00ff00", "length": 3}]
    sim = Simulation(Scene(tribes=tribes, look={"origin": False, "fog": 0}))
    green = sim.frame().tribe == 1
    facing, away = sim.frame().id[~green]
    sim.place(np.where(green[:, None], [5, 2, -8], 0), np.tile([0, 0, -1], (3, 1)))
    sim.orn(away).heading = 0, 0, 1

    def green_pixels(orn):
        red, green, blue = np.moveaxis(picture(sim, SIZE, "eyes", orn=orn).astype(int), 2, 0)
        return np.argwhere(green > 40 + np.maximum(red, blue))

    row, column = green_pixels(facing).mean(axis=0)
    assert row < 30 and column > 60
    assert not len(green_pixels(away))


def test_threads_share_it_and_nothing_is_made_again():
    sims = [Simulation(load_scene("classic", seed=seed)) for seed in range(4)]
    alone = [picture(sim, (40 + at, 40)) for at, sim in enumerate(sims)]
    threads = threading.active_count()
    makers = dict.fromkeys(("buffer", "texture", "program", "framebuffer", "vertex_array"))
    with patch.multiple(moderngl.Context, **makers), ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda at: picture(sims[at % 4], (40 + at % 4, 40)), range(12)))
    assert all(map(np.array_equal, together, alone * 3))
    assert threading.active_count() == threads


def test_it_may_be_taken_within_a_recording(tmp_path):
    seen, flags = [], {"seconds": 0.1, "size": SIZE, "camera": "chase", "orn": 4}
    record(Simulation("classic"), tmp_path / "a.png", **flags)
    sim = Simulation("classic")
    record(sim, tmp_path / "b.png", **flags, before_tick=lambda sim: seen.append(picture(sim)))
    assert len(seen) == sim.tick == 4
    assert (tmp_path / "a-00002.png").read_bytes() == (tmp_path / "b-00002.png").read_bytes()
    first = picture(Simulation("classic"), SIZE, "chase", orn=4)
    assert np.abs(first - np.asarray(Image.open(tmp_path / "a-00000.png"), int)).mean() < 0.01


@pytest.mark.parametrize(
    ("flags", "why"),
    [
        ({"camera": "eye"}, "eyes"),
        ({"orn": 99}, "no living Orn"),
        ({"size": 84}, "not a size"),
        ({"size": (0, 5)}, "each side"),
        ({"size": (32000, 5)}, "too large"),
    ],
)
def test_bad_arguments_are_refused_and_harm_nothing(flags, why):
    sim = Simulation("classic")
    before = picture(sim)
    with pytest.raises(InputError, match=why):
        picture(sim, **flags)
    assert np.array_equal(picture(sim), before)


def test_a_function_drives_every_tick_of_a_trajectory_but_may_not_turn_the_clock(tmp_path):
    sim = Simulation(Scene(numB=3, numTribes=1, globals={"calls": 0}))

    def count(sim):
        sim.set_variable("calls", sim.variable("calls") + 1)

    record(sim, tmp_path / "a.gsd", seconds=0.5, fps=6, before_tick=count)
    calls = [frame.globals["calls"] for frame in load_trajectory(tmp_path / "a.gsd")]
    assert calls == [0, 10, 20, 30]
    with pytest.raises(InputError, match="cannot step, restart"):
        record(sim, tmp_path / "b.gsd", before_tick=Simulation.restart)


def test_a_view_takes_a_camera_and_a_function_that_may_restart():
    pytest.importorskip("jupyter_rfb")
    from orndroids import show

    ticks = []

    def play(sim):
        ticks.append(sim.tick)
        if sim.tick == 2:
            sim.restart()

    view = show("classic", window=False, camera="chase", before_tick=play)
    for _ in range(5):
        view.command("step")
    view.get_frame()
    view.close()
    assert (ticks, view.desktop.cameras.mode) == ([0, 1, 2, 1, 2], "chase")
    assert not view.player.state.problem


@pytest.mark.filterwarnings("error::UserWarning")
def test_the_manuals_environment_passes_pettingzoos_tests(tmp_path, monkeypatch):
    checks = pytest.importorskip("pettingzoo.test")
    files = {name: text for _, text, name in blocks_of(ROOT / "docs/guide/programs.md")}
    monkeypatch.chdir(tmp_path)
    (tmp_path / "hunt.toml").write_text(files["hunt.toml"])
    names = {}
    exec(files["hunt_env.py"], names)
    checks.parallel_api_test(names["Hunt"](), num_cycles=10)
    checks.parallel_seed_test(names["Hunt"], num_cycles=5)

    # Hawks that aim at the doves are rewarded, and the episode ends.
    hunt, score = names["Hunt"](), 0
    seen, _ = hunt.reset(seed=1)
    assert all(hunt.observation_space(agent).contains(seen[agent]) for agent in hunt.agents)
    hunt.observe = dict
    while hunt.agents:
        doves, actions = hunt.sim.frame().position[hunt.sim.sense("is_doves")], {}
        for id in hunt.agents:
            offset = min(doves - hunt.sim.orn(id).position, key=np.linalg.norm)[::2]
            actions[id] = offset / np.abs(offset).max()
        score += sum(hunt.step(actions)[1].values())
    assert 5 < score == 40 - hunt.sim.sense("is_doves").sum()
