"""Commands about scene files: `init`, `presets`, `check` and `graph`."""

import json as json_text
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from cyclopts import App

from orndroids.base.errors import InputError, command_line
from orndroids.base.files import PRESETS
from orndroids.base.outputs import check_output, write_text
from orndroids.cli.options import NO_FLAGS, NO_TRACK_FLAGS, Output, SceneFlags

if TYPE_CHECKING:
    from orndroids.scene import Scene
    from orndroids.scene.show import Show


def register(app: App) -> None:
    for command in (init, presets, check, graph):
        app.command(command)


def init(
    preset: str = "default",
    /,
    *,
    output: Output = Path("orndroids.toml"),
    force: bool = False,
    full: bool = False,
    flags: SceneFlags = NO_FLAGS,
) -> None:
    """Write a short scene file to edit.

    Parameters
    ----------
    preset
        The scene to start from.
    output
        The file to write. Bare `orndroids` loads and watches the default one.
    force
        Replace the file if it exists.
    full
        Add every other key, as a comment.
    """
    from orndroids.base.paths import relative_to
    from orndroids.scene.saving import edited_text, short_text, template_text

    check_output(output, preset, *PRESETS.glob("*.toml"))
    if output.exists() and not force:
        raise InputError(f"{output}: this file exists. Name another with -o, or add --force.")
    scene = flags.load(preset)
    text = template_text(preset) if full else short_text(preset)
    with relative_to(output.parent):
        write_text(output, edited_text(text, preset, scene))
    launch = "orndroids" if output == Path("orndroids.toml") else command_line("orndroids", output)
    print(f"Wrote {output}. Run `{launch}`, then edit and save the file to see it change.")


def presets() -> None:
    """List the bundled scenes."""
    for path in sorted(PRESETS.glob("*.toml"), key=lambda path: (path.stem != "default", path)):
        print(f"{path.stem:<17}{path.read_text('utf-8').splitlines()[0].removeprefix('# ')}")


def check(scene: str, /, *, json: bool = False, flags: SceneFlags = NO_FLAGS) -> None:
    """Check a scene or a show, and print the settings in force.

    Parameters
    ----------
    scene
        A preset's name or a TOML file.
    json
        Print JSON instead of TOML.
    """
    import tomlkit

    from orndroids.scene.saving import settings_in_force
    from orndroids.scene.show import find_show

    heading = ""
    if path := find_show(scene):
        settings = _checked_show(path, flags).model_dump(mode="json", exclude_none=True)
    else:
        loaded = flags.load(scene)
        settings = settings_in_force(loaded, exclude_none=not json)
        if not settings.get("world", {}).get("size") or "growth" not in settings:
            heading = _starting_values(loaded)
    text = json_text.dumps(settings, indent=2) if json else heading + tomlkit.dumps(settings)
    print(text.rstrip())


def _starting_values(scene: "Scene") -> str:
    return (
        "# Keys that follow from what the timeline changes are left out. At the start,\n"
        f"# the counts are {list(scene.counts)}, the world is {scene.stage.size:g} across, "
        f"the growth is {scene.growth:g},\n"
        f"# and Orns cruise at {scene.cruise.speed:g}, with a top speed of "
        f"{scene.motion.max_speed:g}.\n"
    )


def _checked_show(path: Path, flags: SceneFlags) -> "Show":
    """Playing a show skips a scene that will not load, so this is where to hear of it."""
    from orndroids.formats.opening import is_trajectory
    from orndroids.scene import load_scene
    from orndroids.scene.show import load_show

    show, faults = load_show(path), []
    flags.run_plugins()
    for number, entry in enumerate(show.scenes, 1):
        try:
            if is_trajectory(entry.scene):
                NO_TRACK_FLAGS.play(entry.scene, entry.set)
            else:
                load_scene(entry.scene, **entry.set | flags.overrides())
        except InputError as error:
            faults.append(f"{path}: scene {number}: {error}")
    if faults:
        raise InputError("\n".join(faults))
    return show


def graph(
    scene: str, /, *, format: Literal["mermaid", "dot"] = "mermaid", flags: SceneFlags = NO_FLAGS
) -> None:
    """Print the scene's brains as a diagram.

    Parameters
    ----------
    scene
        A preset's name or a TOML file.
    format
        Mermaid, for Markdown pages, or DOT, for Graphviz.
    """
    from orndroids.brains.brain import as_dot, as_mermaid
    from orndroids.simulation.model import brain_of

    loaded = flags.load(scene)
    brains = [brain_of(loaded, tribe) for tribe in loaded.all_tribes]
    graphs = {}
    for brain in brains:
        users = (t.name for t, own in zip(loaded.all_tribes, brains, strict=True) if own == brain)
        graphs[", ".join(map(str, users))] = brain.graph(loaded.library)
    print(as_dot(graphs) if format == "dot" else as_mermaid(graphs))
