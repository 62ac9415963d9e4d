"""Making and flying a live Player."""

from orndroids.scene import load_scene
from orndroids.simulation import Simulation
from orndroids.viewer.player.live import LiveSource
from orndroids.viewer.player.live_scene import SceneFile
from orndroids.viewer.player.player import Player


def player_of(path=None, **keys):
    scene = load_scene(path or "classic", **keys)
    return Player(LiveSource(Simulation(scene), "classic", SceneFile(path, scene)))


def fly(player, seconds, frame_rate=32):
    for _ in range(round(seconds * frame_rate)):
        player.advance(1 / frame_rate)
    return player
