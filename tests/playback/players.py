"""Making and flying a live Player."""

from orndroids.playback.live import LiveSource
from orndroids.playback.player import Player
from orndroids.playback.scene_file import SceneFile
from orndroids.scene import load_scene
from orndroids.simulation import Simulation


def player_of(path=None, **keys):
    scene = load_scene(path or "classic", **keys)
    return Player(LiveSource(Simulation(scene), "classic", SceneFile(path, scene)))


def fly(player, seconds, frame_rate=32):
    for _ in range(round(seconds * frame_rate)):
        player.advance(1 / frame_rate)
    return player
