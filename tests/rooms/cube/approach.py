"""How near Orns come to a visitor's eyes: python -m tests.rooms.cube.approach [PRESET …]"""

import sys

import numpy as np

from orndroids import Simulation, load_scene
from orndroids.render.rows import drawn_lengths
from orndroids.rooms.cube.navigator import Navigator
from orndroids.rooms.cube.visitor import Visitor
from orndroids.rooms.walls import load_layout
from orndroids.scene import preset_names
from orndroids.viewer.player.live import LiveSource
from orndroids.viewer.player.player import Player
from orndroids.viewer.window.controls import HURRY_RATE

SPEEDS = 8.0, 1.4, 0.0  # m/s: flying with Shift, walking, and then standing among them
FRAMES = 180  # at each speed
MOST_ORNS = 3000


def closest(preset, noticed):
    """At each speed, the least metres from the eyes to a ball as wide as an Orn is long.

    The visitor makes for one Orn after another. As in a window, the picture is a frame old.
    """
    scene = load_scene(preset)
    sim = Simulation(scene.changed({"numB": MOST_ORNS}) if scene.numB > MOST_ORNS else scene)
    sim.step(60)
    player, navigator = Player(LiveSource(sim)), Navigator(load_layout("cube"), sim.room)
    visitor = Visitor(player.send if noticed else lambda *_: None, navigator.fly)
    head, gaps = navigator.head, []
    for count, speed in enumerate(np.repeat(SPEEDS, FRAMES)):
        state, frame = player.state, player.state.frame
        player.advance(1 / 60)
        navigator.follow(frame, 1 / 60)
        places = frame.position - state.lag * frame.velocity
        goal = np.append(places[count // 45 * 7 % len(places)], 1) @ navigator.transform.to_room()
        if count % 45 == 0:
            way = (goal[:3] - head.position) / np.linalg.norm(goal[:3] - head.position)
        if count > 3:  # Shift speeds up as it does in a window.
            hurried = sim.room.fly_speed * (1 + HURRY_RATE * (count - 3) / 60)
            navigator.fly(way * min(speed, hurried) / 60)
        room = navigator.transform
        visitor.update(state, room, head, {}, 1 / 60)
        away = np.linalg.norm(places - room.to_world(head.position), axis=1)
        gaps.append((away - drawn_lengths(frame) / 2).min() * room.scale if count > 3 else np.inf)
    return np.reshape(gaps, (len(SPEEDS), -1)).min(axis=1)


if __name__ == "__main__":
    print(f"Metres at {SPEEDS} m/s: unnoticed, and then noticed")
    for name in sys.argv[1:] or preset_names():
        print(f"{name:16}", *(f"{gap:6.2f}" for on in (False, True) for gap in closest(name, on)))
