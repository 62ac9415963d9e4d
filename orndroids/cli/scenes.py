"""Commands about scene files: `init`, `presets`, `check` and `graph`."""

import sys
from json import dumps
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from orndroids.base.errors import InputError, command_line
from orndroids.base.files import PRESETS, presets_by_audience
from orndroids.base.outputs import check_output, write_text
from orndroids.cli.cube import describe_room
from orndroids.cli.options import (
    NO_FLAGS,
    NO_TRACK_FLAGS,
    Output,
    SceneFlags,
    TrackFlags,
    as_one,
    opener_of,
    refuse_existing,
)

if TYPE_CHECKING:
    from orndroids.scene import Scene
    from orndroids.scene.opening import Opener
    from orndroids.scene.show import Show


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
    refuse_existing(output, force)
    scene = opener_of(flags).scene(preset)
    text = template_text(preset) if full else short_text(preset)
    with relative_to(output.parent):
        write_text(output, edited_text(text, preset, scene))
    launch = "orndroids" if output == Path("orndroids.toml") else command_line("orndroids", output)
    print(f"Wrote {output}. Run `{launch}`, then edit and save the file to see it change.")


def presets() -> None:
    """List the bundled scenes."""
    for audience, descriptions in presets_by_audience().items():
        if sys.stdout.isatty():
            print(f"For {audience}")
            for name, description in descriptions.items():
                print(f"  {name:<17}{description}")
        else:  # A script gets one line for each preset, which starts with its name.
            for name, description in descriptions.items():
                print(f"{name:<17}{description} (For {audience}.)")


def check(
    scene: str,
    /,
    *more: str,
    json: bool = False,
    flags: SceneFlags = NO_FLAGS,
    tracks: TrackFlags = NO_TRACK_FLAGS,
) -> None:
    """Check a scene, a show, a wall file or tracks, and print how it is read.

    Parameters
    ----------
    scene
        A preset's name or a TOML file, tracks, or what `cube --walls` takes.
    more
        The other files of a group that has one for each animal.
    json
        Print JSON instead of TOML.
    """
    import tomlkit

    from orndroids.rooms.walls import is_room, load_layout
    from orndroids.scene import Scene, preset_names
    from orndroids.scene.saving import settings_in_force
    from orndroids.scene.show import Show

    scene = as_one(scene, *more)
    if scene not in preset_names() and is_room(scene):
        if flags != NO_FLAGS:
            raise InputError(f"{scene} is a room, which has no scene to change. Give it alone.")
        describe_room(load_layout(scene), json)
        return
    opener = opener_of(flags, tracks)
    opened = opener.anything(scene)
    heading = ""
    if isinstance(opened, Show):
        _check_entries(opened, scene, opener)
        settings = opened.model_dump(mode="json", exclude_none=True)
    elif not isinstance(opened, Scene):
        duration, names = float(opened.times[-1] - opened.times[0]), list(opened.names.values())
        settings = {"frames": len(opened), "duration": duration, "names": names}
    else:
        settings = settings_in_force(opened, exclude_none=not json)
        if not settings.get("world", {}).get("size") or "growth" not in settings:
            heading = _starting_values(opened)
    text = dumps(settings, indent=2) if json else heading + tomlkit.dumps(settings)
    print(text.rstrip())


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

    loaded = opener_of(flags).scene(scene)
    brains = [(tribe.name, brain_of(loaded, tribe)) for tribe in loaded.all_tribes]
    graphs = {}
    for _, brain in brains:  # Tribes that share a brain share a diagram.
        title = ", ".join(str(name) for name, own in brains if own == brain)
        graphs[title] = brain.graph(loaded.library)
    print(as_dot(graphs) if format == "dot" else as_mermaid(graphs))


def _starting_values(scene: "Scene") -> str:
    return (
        "# Keys that follow from what the timeline changes are left out. At the start,\n"
        f"# the counts are {list(scene.counts)}, the world is {scene.stage.size:g} across, "
        f"the growth is {scene.growth:g},\n"
        f"# and Orns cruise at {scene.cruise.speed:g}, with a top speed of "
        f"{scene.motion.max_speed:g}.\n"
    )


def _check_entries(show: "Show", name: str, opener: "Opener") -> None:
    """Playing a show skips an entry that will not open, so this is where a user hears of it."""
    from orndroids.scene import Scene
    from orndroids.scene.show import find_show

    faults = []
    for number, entry in enumerate(show.scenes, 1):
        entry_opener = opener.for_entry(entry)
        try:
            opened = entry_opener.scene_or_recording(entry.scene)
            if not isinstance(opened, Scene):
                from orndroids.viewer.player.recorded import RecordedSource

                RecordedSource.of(opened, entry_opener)  # It checks the changes to the look.
        except InputError as error:
            faults.append(f"{find_show(name)}: scene {number}: {error}")
    if faults:
        raise InputError("\n".join(faults))
