"""Templates, and saving into a user's own."""

import random
import re
import tomllib
from json import dumps

import pytest

from orndroids import OrndroidsError, Scene, SceneError, load_scene
from orndroids.base.files import PRESETS
from orndroids.base.outputs import replacing, unused_path
from orndroids.scene import preset_names, save_scene
from orndroids.scene.reading import scene_text
from orndroids.scene.saving import short_text, template_text


@pytest.mark.parametrize("preset", preset_names())
def test_a_template_is_its_preset_with_every_comment_on_or_off(preset, tmp_path):
    text, path = template_text(preset), tmp_path / "s.toml"
    assert re.findall(r"(?m)^\w+(?= *=)", text)[:2] == ["numB", "numTribes"]
    added = set(text.splitlines()) - set(scene_text(preset).splitlines())
    switched_on = [re.sub("^# ", "", line) if line in added else line for line in text.splitlines()]
    for version in (text, "\n".join(switched_on)):
        path.write_text(version, "utf-8")
        assert load_scene(path).model_dump() == load_scene(preset).model_dump()
    assert len(added) > 40


@pytest.mark.parametrize("preset", preset_names())
def test_a_short_file_is_its_preset_with_the_three_rules(preset, tmp_path):
    (path := tmp_path / "s.toml").write_text(text := short_text(preset), "utf-8")
    assert load_scene(path).model_dump() == load_scene(preset).model_dump()
    assert {"cohesion", "separation", "alignment"} <= load_scene(path).model_fields_set
    assert len(text.splitlines()) <= len(scene_text(preset).splitlines()) + 8


def test_saving_keeps_comments_spelling_and_line_ends(tmp_path):
    path = tmp_path / "s.toml"
    path.write_bytes(b"# Mine\r\nNUMB = 50  # lots\r\n\r\n[dodge]  # ouch\r\nweight = 3\r\n")
    changes = {"numB": 60, "dodge.radius": 2, "cohesion.weight": 1, "cohesion.radius": 3}
    save_scene(scene := load_scene(path).changed(changes), path)
    assert load_scene(path) == scene
    for kept in (b"# Mine\r\n", b"NUMB = 60  # lots", b"[dodge]  # ouch"):
        assert kept in path.read_bytes()
    assert b"separation" not in path.read_bytes()


def restyled(table, rng, path=()):
    """TOML for the same data, with each table inline, dotted or under a header at random."""

    def inline(value):
        if isinstance(value, dict):
            return "{" + ",".join(pairs(value, "")) + "}"
        return f"[{', '.join(map(inline, value))}]" if isinstance(value, list) else dumps(value)

    def pairs(table, prefix):
        for key, value in table.items():
            if isinstance(value, dict) and value and rng.random() < 0.5:
                yield from pairs(value, f"{prefix}{dumps(key)} . ")
            else:
                name = key if key.isidentifier() and rng.random() < 0.5 else repr(key)
                yield f"{prefix}{name}={inline(value)}"

    plain, sections = {}, []
    for key, value in table.items():
        name, many = ".".join(map(repr, (*path, key))), isinstance(value, list)
        items = value if many else [value]
        ordered = path[-1:] == ("states",) and not sections  # Headers would move it last.
        nested = items and all(isinstance(item, dict) for item in items)
        if nested and not ordered and rng.random() < 0.6:
            header = f"[[ {name} ]]" if many else f"[{name}]  # [x] = 'y'"
            sections += [f"  {header}\n{restyled(item, rng, (*path, key))}" for item in items]
        else:
            plain[key] = value
    comments = (f'# note {rng.random()}\n{pair} # }}, "\n' for pair in pairs(plain, ""))
    return "".join([*comments, *sections])


@pytest.mark.parametrize("old", preset_names())
def test_any_preset_can_be_saved_over_any_other_in_any_style(old, tmp_path):
    path, rng = tmp_path / "s.toml", random.Random(old)
    own = (PRESETS / f"{old}.toml").read_text("utf-8")
    names = list(preset_names())
    for new in names:
        scene = load_scene(new).changed({"cohesion.weight": 2.5, "motion.max_speed": 3.5})
        for text in (own, restyled(tomllib.loads(own), rng).rstrip()):
            path.write_text(text, "utf-8")
            save_scene(scene, path)
            loaded = load_scene(path)
            assert loaded.model_dump() == scene.model_dump()
            assert all(
                list(loaded.brains[n].states) == list(b.states) for n, b in scene.brains.items()
            )
            saved = path.read_text("utf-8")
            assert set(re.findall("(?m)^#.*", text)) <= set(saved.splitlines())
    save_scene(scene, path)
    assert path.read_text("utf-8") == saved


@pytest.mark.parametrize(
    ("before", "changes", "after"),
    [
        ("Num_B=5e1 # n\ndodge.enabled=False", {"numB": 7}, "Num_B=7 # n\ndodge.enabled=False"),
        ("look={zoom=2}\n", {"look.scale": 3}, "look={zoom=2, scale = 3.0}\n"),
        ("[look] # l\n[dodge]", {"look.zoom": 3}, "[look] # l\nzoom = 3.0\n[dodge]\n"),
        ("# Top\n\n# Of it\n[look]\n", {"seed": 1}, "# Top\n\nseed = 1\n# Of it\n[look]\n"),
        ("world={size=9,edges='wrap'}", {"world.size": None}, "world={edges='wrap'}"),
        ("tribes=[{count=1},{count=3}]", {"numB": 8}, "tribes=[{count=2},{count=6}]"),
        ("numB=4\n[[tribes]]\ncount=4", {"numB": 8}, "numB=8\n[[tribes]]\ncount=8"),
        ("tribes=[{count=4}]\n", {"tribes": [{}], "numB": 4}, "tribes=[{}]\nnumB = 4\n"),
        ('tribes=[{name="""a\n]"""}]', {"tribes.0.name": 'é"'}, 'tribes=[{name="é\\""}]'),
        ("[[tribes]]\n[look]\n", {"tribes": []}, "tribes = []\n[look]\n"),
        ("\ufeffseed=1\r#\r", {"seed": 2}, "\ufeffseed=2\r#\r"),
    ],
)
def test_saving_changes_no_other_character(before, changes, after, tmp_path):
    (path := tmp_path / "s.toml").write_bytes(before.encode())
    save_scene(load_scene(path).changed(changes), path)
    assert path.read_bytes().decode() == after


def test_keys_edited_in_the_file_meanwhile_and_flags_are_left_alone(tmp_path):
    (path := tmp_path / "s.toml").write_text('seed=1\ntribes=[{name="a"},{name="b"}]')
    since = load_scene(path, numB=30)
    scene = since.changed({"tribes.1.dodge.weight": 2})
    path.write_text('seed=2\ntribes=[{name="b",dodge={radius=1}},{name="c"},{name="a"}]')
    save_scene(scene, path, since=since)
    merged = 'seed=2\ntribes=[{name="b",dodge={radius=1, weight = 2.0}},{name="c"},{name="a"}]'
    assert path.read_text() == merged
    path.write_text('tribes=[{name="a"}]')
    with pytest.raises(OrndroidsError, match="conflict"):
        save_scene(scene, path, since=since)
    assert path.read_text() == 'tribes=[{name="a"}]'


def test_counts_that_a_flag_scaled_are_saved_together(tmp_path):
    (path := tmp_path / "s.toml").write_text("tribes=[{count=1},{count=49}]")
    since = load_scene(path, numB=100)
    save_scene(since.changed({"numB": 90}), path, since=since)
    assert path.read_text() == "tribes=[{count=2},{count=88}]"


def test_a_new_numb_scales_the_tribes_own_counts(tmp_path):
    (path := tmp_path / "s.toml").write_text("tribes=[{count=60},{count=39},{count=1}]")
    for total, counts in {
        200: (120, 78, 2),
        10: (6, 3, 1),
        3: (1, 1, 1),
        "1e3": (600, 390, 10),
    }.items():
        assert load_scene(path, numB=total).counts == counts
        assert load_scene(path).changed({"num_b": total, "tribes.0.name": "a"}).counts == counts
    for changes, message in [({"numB": 2}, "too few"), ({"numB": 9, "tribes.0.count": 1}, "41")]:
        with pytest.raises(SceneError, match=message):
            load_scene(path, **changes)
    path.write_text("numB=9\ntribes=[{count=3}]")
    with pytest.raises(SceneError, match="add up to 3"):
        load_scene(path, numB=80)


def test_a_finished_file_is_kept_when_its_target_cannot_be_replaced(tmp_path, monkeypatch):
    def refuse(*paths):
        raise PermissionError(13, "Access is denied")

    path = tmp_path / "a.png"
    assert unused_path(path) == path
    for name in ("a.png", "a-2.png"):
        (tmp_path / name).write_text("old")
    monkeypatch.setattr(type(path), "replace", refuse)
    with pytest.raises(OrndroidsError, match=r"kept as .*a-3\.png"), replacing(path) as draft:
        draft.write_text("new")
    found = {file.name: file.read_text() for file in tmp_path.iterdir()}
    assert found == {"a.png": "old", "a-2.png": "old", "a-3.png": "new"}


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
