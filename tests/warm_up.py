"""Compile every preset's kernels once, so that the tests' many processes find them cached."""

from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

from orndroids import Simulation, load_scene
from orndroids.scene import preset_names


def fly(preset):
    Simulation(load_scene(preset, numB=200)).step(30)


if __name__ == "__main__":
    fly("default")
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        list(pool.map(fly, preset_names()))
