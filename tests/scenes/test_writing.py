"""Starter files, and saving into a user's own."""

import re

import pytest

from orndroids import OrndroidsError, Scene, SceneError, load_scene
from orndroids.core.assets import PRESETS
from orndroids.scene import preset_names, save_scene
from orndroids.scene.writing import starter_text


@pytest.mark.parametrize("preset", preset_names())
def test_a_starter_file_is_its_preset_with_every_hint_on_or_off(preset, tmp_path):
    text, path = starter_text(preset), tmp_path / "s.toml"
    assert re.findall(r"(?m)^\w+(?= *=)", text)[:2] == ["numB", "numTribes"]
    hints = set(text.splitlines()) - set((PRESETS / f"{preset}.toml").read_text().splitlines())
    switched_on = [re.sub("^# ", "", line) if line in hints else line for line in text.splitlines()]
    for version in (text, "\n".join(switched_on)):
        path.write_text(version, "utf-8")
        assert load_scene(path).model_dump() == load_scene(preset).model_dump()
    assert len(hints) > 40


def test_saving_keeps_comments_spelling_and_line_ends(tmp_path):
    path = tmp_path / "s.toml"
    path.write_bytes(b"# Mine\r\nNUMB = 50  # lots\r\n\r\n[dodge]  # ouch\r\nweight = 3\r\n")
    changes = {"numB": 60, "dodge.radius": 2, "cohesion.weight": 1, "cohesion.radius": 3}
    save_scene(scene := load_scene(path).changed(changes), path)
    assert load_scene(path) == scene
    for kept in (b"# Mine\r\n", b"NUMB = 60  # lots", b"[dodge]  # ouch"):
        assert kept in path.read_bytes()
    assert b"separation" not in path.read_bytes()


def test_any_preset_can_be_saved_over_any_other(tmp_path):
    path, names = tmp_path / "s.toml", preset_names()
    for name in [*names, *names[::-2]]:
        for source in (path, tmp_path / f"{name}.toml"):
            if source != path:
                source.write_text(starter_text(name), "utf-8")
            scene = load_scene(name).changed({"cohesion.weight": 2.5, "motion.max_speed": 3.5})
            save_scene(scene, source)
            assert load_scene(source).model_dump() == scene.model_dump()


def test_a_broken_file_or_a_preset_is_never_written_over(tmp_path):
    (path := tmp_path / "s.toml").write_text("numB = = 4 # half typed")
    with pytest.raises(SceneError, match="line 1"):
        save_scene(Scene(), path)
    with pytest.raises(OrndroidsError, match="bundled preset"):
        save_scene(Scene(), PRESETS / "default.toml")
    assert path.read_text() == "numB = = 4 # half typed"


def test_a_full_disk_leaves_the_old_file_whole(tmp_path):
    resource = pytest.importorskip("resource")
    (path := tmp_path / "s.toml").write_text("numB = 40\n")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    scene = load_scene("sentries")
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
    try:
        with pytest.raises(OrndroidsError, match="cannot be written"):
            save_scene(scene, path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert path.read_text() == "numB = 40\n" and list(tmp_path.iterdir()) == [path]
