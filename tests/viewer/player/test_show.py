"""Show files, and a Player that plays one."""

import gc
import re
import weakref
from pathlib import Path

import numpy as np
import pytest

from orndroids import Behaviour, InputError, Simulation, load_scene
from orndroids.cli import run
from orndroids.jit import compiling
from orndroids.rooms.cube.packet import FrameCodec
from orndroids.scene.opening import Opener
from orndroids.scene.show import find_show, load_show
from orndroids.simulation.rehearsal import rehearse
from orndroids.viewer.player.live import History
from orndroids.viewer.player.player import Player
from orndroids.viewer.player.show import RETRY, ShowSource
from tests.viewer.player.players import fly

FORMATS = Path(__file__).parents[2] / "formats"
TWO = """
duration = 1
fade = 0.25
scenes = ["classic", { scene = "classic", set.numB = 7, camera = "chase" }]
"""
steered = []


class BreaksInShow(Behaviour):
    after: int = 0

    def force(self, group):
        if group.tick >= self.after:
            raise RuntimeError("a wing came off")
        return np.zeros((len(group), 3))


class NotedInShow(Behaviour):
    name: str = ""

    def force(self, group):
        steered.append(self.name)
        return np.zeros((len(group), 3))


def show_player(text, paused=False, **changes):
    Path("show.toml").write_text(text)
    show = load_show(Path("show.toml"))
    source = ShowSource(show, "show", Opener(changes=changes))
    return Player(source, paused)


def watch(player, seconds):
    """The states after each 32nd of a second."""
    return [fly(player, 1 / 32).state for _ in range(round(32 * seconds))]


def test_scenes_play_in_turn_and_start_again_the_same():
    states = watch(show_player(TWO), 3)
    assert [len(s.frame.id) for s in states] == [25] * 31 + [7] * 32 + [25] * 32 + [7]
    assert [s.camera for s in states[30:32]] == [None, "chase"]
    assert states[31].status == ("show, scene 2 of 2",)
    assert len({s.cuts for s in states}) == 4
    assert np.array_equal(states[10].frame.position, states[74].frame.position)


def test_the_picture_fades_through_black_but_the_first_is_seen_at_once():
    player = show_player("scenes = ['classic']\nduration = 2\nfade = 0.5", tick_rate=32)
    assert player.state.frame.brightness == 1
    seen = [state.frame.brightness for state in watch(player, 2.5)][3::4]
    assert seen == pytest.approx([1] * 12 + [27 / 32, 0.5, 5 / 32, 0, 5 / 32, 0.5, 27 / 32, 1])


def test_a_paused_show_stands_still_and_steps_through_a_change():
    player = show_player(TWO.replace("= 1\n", "= 0.05\n"), paused=True)
    assert len({id(state.frame) for state in watch(player, 0.2)}) == 1
    for _ in range(4):
        player.send("step")
    frame = fly(player, 1 / 32).state.frame
    assert (len(frame.id), frame.tick) == (7, 1)
    assert 0 < frame.brightness < 1
    sent = FrameCodec().decode(FrameCodec().encode(frame))
    assert sent.brightness == frame.brightness


def test_the_next_scene_can_be_called_for():
    player = show_player(TWO.replace("= 1\n", "= 100\n"))
    player.send("watch", 3)
    player.send("next_scene")
    states = watch(player, 0.25)
    assert [(len(s.frame.id), s.watched) for s in states[-2:]] == [(25, 3), (7, None)]
    assert states[-2].frame.brightness < 0.05


def test_changes_last_for_one_turn_and_a_saved_file_is_read_at_the_next():
    Path("mine.toml").write_text("numB = 9")
    player = show_player("duration = 0.25\nscenes = ['classic', 'mine.toml']")
    player.send("edit", {"numB": 30})
    Path("mine.toml").write_text("numB = 11")
    assert [len(s.frame.id) for s in watch(player, 0.7)][3::8] == [30, 11, 25]


def test_a_scene_that_has_ended_is_freed_at_once(monkeypatch):
    histories, keep = [], History.keep
    monkeypatch.setattr(
        History, "keep", lambda it, sim: histories.append(weakref.ref(it)) or keep(it, sim)
    )
    player = show_player(TWO)
    player.send("try_edit", {"numB": 9}, print)
    gc.disable()
    try:
        frame = weakref.ref(fly(player, 0.5).state.frame)
        history = histories[-1]
        assert history() is not None
        fly(player, 0.6)
        assert frame() is history() is None
    finally:
        gc.enable()


def test_a_recording_plays_for_its_own_length_and_ignores_a_click(caplog):
    assert run(["run", "classic", "--numB", "5", "--steps", "30", "-o", "flight.gsd"]) == 0
    text = "scenes = [{ scene = 'flight.gsd', start = 0.25, set.look.fog = 1 }, 'classic']"
    player = show_player(text, numB=6, **{"look.theme": "light"})
    player.send("scatter")
    states = watch(player, 0.5)
    assert [len(s.frame.id) for s in states] == [5] * 7 + [6] * 9
    assert (states[0].frame.stage.look.fog, states[0].frame.stage.look.theme) == (1, "light")
    assert states[0].scene is None
    assert not caplog.records


def test_a_recording_of_one_frame_fades_too():
    assert run(["run", "classic", "--steps", "0", "-o", "still.gsd"]) == 0
    states = watch(show_player("duration = 0.5\nfade = 0.125\nscenes = ['still.gsd']"), 0.75)
    assert [state.frame.brightness for state in states[11::2]] == [1, 0.5, 0, 0.5, 1, 1, 1]


def test_scenes_that_fail_are_logged_once_and_skipped(caplog):
    Path("late.toml").write_text("numB = 8\nsteering = [{ kind = 'breaks_in_show', after = 6 }]")
    text = "duration = 0.5\nfade = 0.1\nscenes = ['gone.toml', 'late.toml', 'clasic', 'classic']"
    states = watch(show_player(text), 2.2)
    counts = [len(state.frame.id) for state in states]
    assert counts.count(25) >= 3 * 15 and 0 < counts.count(8) < 28
    assert not any(state.paused or state.problem for state in states)
    missing, mistyped, broken = caplog.messages
    assert missing.startswith("Skipping scene 1 of show, gone.toml:")
    assert 'Did you mean "classic"' in mistyped
    assert "a wing came off" in broken


def test_with_no_scene_left_it_waits_in_the_dark_until_one_is_fixed(caplog):
    Path("only.toml").write_text("numB = 8")
    player = show_player("duration = 0.25\nscenes = ['only.toml']")
    Path("only.toml").unlink()
    state = fly(player, 2 * RETRY, 4).state
    assert state.frame.brightness == 0 and "No scene can be played" in state.problem
    Path("only.toml").write_text("numB = 9")
    assert any((len(s.frame.id), s.problem) == (9, "") for s in watch(player, 0.5))
    assert len(caplog.messages) == 1


def test_a_show_of_which_nothing_loads_is_refused():
    with pytest.raises(InputError, match="none of its scenes"):
        show_player("scenes = ['gone.toml']")


def test_a_rehearsal_reaches_late_states_and_the_end_of_the_timeline():
    Path("late.toml").write_text("""
        numB = 6
        brain.start = "a"
        brain.states.a.transitions = [{ to = "b", after = 900 }]
        brain.states.b.steering = [{ kind = "noted_in_show", name = "state" }]
        [[timeline]]
        at = 500
        set = { steering = [{ kind = "noted_in_show", name = "cue" }], look.theme = "dusk" }
    """)
    frames = rehearse(load_scene(Path("late.toml")))
    assert set(steered) == {"state", "cue"}
    assert [frame.stage.look.theme for frame in frames] == ["default", "dusk"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("scenes = []", "line 1: scenes: list from 1 to 200"),
        ("version = 2\nmusic = 1\nscenes = ['a']", "show format 2, and we read up to 1"),
        ("fade = -1\nscenes = ['a']", "line 1: fade: must be greater than or equal to 0"),
        (
            "[[scenes]]\nscene = 'a'\ndurtion = 3",
            'line 3: scenes.0.durtion: unknown key. Did you mean "duration"',
        ),
        ("[[scenes]]\nscene = 'a'\nseconds = 3", 'Did you mean "duration"'),
        ("[[scene]]\nscene = 'a'", 'Did you mean "scenes"'),
        ("scenes = ['classic', 'gone.toml']", "scene 2: .*gone.toml: cannot be read"),
    ],
)
def test_check_names_the_fault(text, message, capsys):
    Path("show.toml").write_text(text)
    assert run(["check", "show.toml"]) == 2
    assert re.search(f"show.toml.*{message}", capsys.readouterr().err)


def test_other_commands_say_that_it_is_a_show(capsys):
    assert run(["run", str(FORMATS / "show-v1.toml")]) == 2
    assert "this is a show" in capsys.readouterr().err


def test_format_1_and_the_bundled_show_open_whole():
    show = load_show(FORMATS / "show-v1.toml")
    first, second, third = show.scenes
    assert (show.duration, show.fade, first.camera) == (20, 0.5, "tour")
    assert first.set == {"numB": 12, "look.theme": "dusk"}
    assert (second.scene, second.duration, second.start) == (
        str(FORMATS / "scene-v2.toml"),
        7.5,
        0.5,
    )
    assert third.scene == str(FORMATS / "trajectory-2.gsd")
    assert run(["check", str(FORMATS / "show-v1.toml")]) == run(["check", "showcase"]) == 0
    assert find_show("classic") is find_show(FORMATS / "scene-v2.toml") is None


@pytest.mark.parametrize(
    "preset",
    ["default", "ecosystem", "sentries", "foragers", "pigeons", "starlings", "bees", "film"],
)
def test_no_kernel_is_first_needed_after_the_rehearsal(preset):
    kernels = compiling.kernels()
    for kernel in kernels:
        kernel._reset_overloads()
    scene = load_scene(preset, **({"numB": 300} if preset == "starlings" else {}))
    rehearse(scene)
    ready = {kernel.__name__: len(kernel.signatures) for kernel in kernels}
    sim = Simulation(scene)
    for event in scene.keys.values():
        sim.send(event)
    sim.step(round(32 * scene.tick_rate))
    sim.watch(int(sim.frame().id[-1]))  # as a wand's pick does
    sim.step()
    sim.inspect()
    assert any(ready.values())
    assert {kernel.__name__: len(kernel.signatures) for kernel in kernels} == ready


def test_a_restart_gives_the_present_scene_its_whole_turn_again():
    player = show_player(TWO)
    first = watch(player, 1.5)[32:]
    player.send("restart")
    again = watch(player, 1)
    assert [len(state.frame.id) for state in again] == [7] * 31 + [25]
    assert again[0].frame.brightness == 1
    assert np.array_equal(first[10].frame.position, again[10].frame.position)
