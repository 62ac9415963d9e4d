import sys

import numpy as np
import pytest

from orndroids.base.errors import InputError, OrndroidsError
from orndroids.cli import run
from orndroids.export import plan, plan_export
from orndroids.formats.opening import load_trajectory
from tests.export.flights import export, frame_at
from tests.export.readers import Glb
from tests.render.frames import frame_of

each_kind = pytest.mark.parametrize("suffix", [".glb", ".usdc", ".html"])


@pytest.fixture(autouse=True)
def signals_stay(monkeypatch, tmp_path):
    monkeypatch.setattr("signal.signal", lambda *_: None)
    monkeypatch.chdir(tmp_path)


def test_a_recording_exports_as_its_scene_does(tmp_path, caplog):
    assert run(["run", "classic", "--steps", "30", "-o", "flight.gsd"]) == 0
    assert run(["export", "flight.gsd", "-o", "a.glb", "--steps", "6", "--seconds", "9"]) == 0
    assert "ends after 0.4 s" in caplog.text
    assert run(["export", "classic", "-o", "b.GLB", "--steps", "6", "--seconds", "0.4"]) == 0
    last = load_trajectory(tmp_path / "flight.gsd")[30]
    for name in "a.glb", "b.GLB":
        shown = Glb(tmp_path / name).shown(0.4)
        assert np.allclose([shown[orn] for orn in last.id], last.position, atol=1e-4)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("-o x.gltf", "Use .glb"),
        ("-o x.htm", 'Did you mean ".html"'),
        ("-o nowhere/x.glb", "does not exist"),
        ("-o x.glb --fps 0", "--fps: must be"),
        ("-o x.glb --seconds nan", "--seconds: must be"),
        ("-o x.glb --seconds 1e9", "--seconds: must be"),
        ("-o x.glb --numB 1000000 --steps 999999", "50,000 Orns, not 1,000,000"),
        ("-o x.html --numB 50000 --seconds 60", "200 frames of 50,000 Orns"),
        ("-o x.usdc --numB 1000000 --seconds 60", "100 frames of 1,000,000 Orns"),
    ],
)
def test_what_cannot_be_written_is_refused_first(arguments, message, capsys, tmp_path):
    assert run(["export", "default", *arguments.split()]) == 2
    assert message in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_a_large_file_is_announced(tmp_path, caplog):
    plan_export(tmp_path / "x.usdc", 100_000, seconds=10)
    assert "about 963 MB" in caplog.text


def test_usd_names_its_extra(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pxr.Usd", None)
    with pytest.raises(OrndroidsError, match=r'pip install "\.\[usd\]"'):
        plan_export(tmp_path / "x.usdc", 10)


def test_births_cannot_outgrow_the_limit(tmp_path, monkeypatch):
    monkeypatch.setitem(plan.CAPACITIES, ".glb", plan.Capacity(5, 1000, 20))
    with pytest.raises(InputError, match="up to 5 Orns"):
        export(
            tmp_path / "x.glb", lambda time: frame_of(np.zeros((round(10 * time), 3)), time=time)
        )


@each_kind
def test_a_flock_may_be_empty_at_first_or_throughout(tmp_path, suffix):
    for most in 0, 2:

        def frames(time, most=most):
            return frame_of(np.zeros((most * (0.15 < time < 0.35), 3)), time=time)

        assert export(tmp_path / f"x{suffix}", frames, seconds=0.5).stat().st_size


@each_kind
@pytest.mark.parametrize("error", [KeyboardInterrupt, ZeroDivisionError])
def test_an_export_that_stops_loses_nothing(tmp_path, suffix, error):
    def frames(time):
        if time > 0.45:
            raise error
        return frame_at(time)

    (path := tmp_path / f"old{suffix}").write_text("precious")
    with pytest.raises(error):
        export(path, frames)
    assert path.read_text() == "precious"
    kept = [each for each in tmp_path.iterdir() if each != path]
    assert [each.name for each in kept] == [f"old.partial{suffix}"] * (error is KeyboardInterrupt)
    if kept and suffix == ".glb":
        assert max(times[-1] for times, _, _ in Glb(kept[0]).tracks.values()) == pytest.approx(0.4)
