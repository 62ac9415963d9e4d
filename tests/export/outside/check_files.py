"""Khronos's validator on the GLB, and Blender on it and on the USD."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial import KDTree

import orndroids
from orndroids.base.orientation import rotate
from tests.export.outside.scenes import SCENES, scene_named

HERE = Path(__file__).parent
FPS, FRAMES = 30, (0, 1, 17, 44, 60)
each_scene = pytest.mark.parametrize("name", SCENES)


def exported(scene, path):
    return orndroids.record(orndroids.Simulation(scene), path, seconds=2, fps=FPS).path


@each_scene
def test_khronos_finds_no_fault(name, tools, tmp_path):
    path = exported(scene_named(name, tmp_path), tmp_path / "flight.glb")
    environment = os.environ | {"NODE_PATH": str(tools / "node_modules")}
    issues = json.loads(
        subprocess.check_output(["node", HERE / "validate.cjs", path], env=environment)
    )
    assert issues["numErrors"] == issues["numWarnings"] == 0, issues["messages"]


@each_scene
@pytest.mark.parametrize("suffix", ["glb", "usdc"])
def test_blender_shows_the_simulation(name, suffix, tools, tmp_path):
    scene, report = scene_named(name, tmp_path), tmp_path / "shown.json"
    path = exported(scene, tmp_path / f"flight.{suffix}")
    arguments = HERE / "blender.py", path, str(FPS), json.dumps(FRAMES), report
    subprocess.run([tools / "bin/python", "-I", *arguments], check=True)
    sim, worst = orndroids.Simulation(scene), np.zeros(2)
    for number, shown in zip(FRAMES, json.loads(report.read_text()), strict=True):
        sim.step(round(number * scene.tick_rate / FPS) - sim.tick)
        frame, matrices = sim.frame(), np.array(shown["orns"])
        assert len(matrices) == len(frame.id)
        gaps, rows = KDTree(matrices[..., 3]).query(frame.position)
        # Its glTF importer turns each mesh to have z up, and its USD importer only the root.
        axes = matrices[rows][..., [0, 2 if suffix == "glb" else 1]].transpose(2, 0, 1)
        axes /= np.linalg.norm(axes, axis=2, keepdims=True)
        turns = np.linalg.norm(axes - [rotate(frame.orientation, v) for v in np.eye(3)[:2]], axis=2)
        worst = np.maximum(worst, (gaps.max(), np.degrees(turns.max())))
    print(f"\n{name}.{suffix}: at worst {worst[0]:.1e} units and {worst[1]:.3f} degrees out")
    assert worst[0] < 1e-3 and worst[1] < 0.2
    if name == "directed":
        assert np.array(shown["camera"])[:, 3] == pytest.approx([40, 10, 0], abs=1e-3)
