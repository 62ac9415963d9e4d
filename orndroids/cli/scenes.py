"""Commands about scene files: `init`, `presets`, `check` and `graph`."""

import json as json_text
from pathlib import Path
from typing import Literal

from cyclopts import App

from orndroids.cli.options import NO_FLAGS, Output, SceneFlags
from orndroids.core.assets import PRESETS
from orndroids.core.errors import InputError, command_line
from orndroids.core.files import check_output, write_text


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
    from orndroids.core.paths import relative_to
    from orndroids.scene.template import short_text, template_text
    from orndroids.scene.writing import edited_text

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
    """Check a scene, and print the settings in force.

    Parameters
    ----------
    scene
        A preset's name or a TOML file.
    json
        Print JSON instead of TOML.
    """
    import tomlkit

    loaded = flags.load(scene)
    counted = zip(loaded.all_tribes, loaded.counts, strict=True)
    resolved = loaded.changed(
        {
            "tribes": [tribe.model_copy(update={"count": count}) for tribe, count in counted],
            "world.size": loaded.stage.size,
            "world.neighbours": None,
        }
    )
    settings = resolved.model_dump(mode="json", exclude_none=not json)
    print(json_text.dumps(settings, indent=2) if json else tomlkit.dumps(settings).rstrip())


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
    from orndroids.brains.graph import as_dot, as_mermaid
    from orndroids.simulation.model import brain_of

    loaded = flags.load(scene)
    brains = [brain_of(loaded, tribe) for tribe in loaded.all_tribes]
    graphs = {}
    for brain in brains:
        users = (t.name for t, own in zip(loaded.all_tribes, brains, strict=True) if own == brain)
        graphs[", ".join(map(str, users))] = brain.graph(loaded.library)
    print(as_dot(graphs) if format == "dot" else as_mermaid(graphs))
