"""The command that fits a scene to tracks."""

from json import dumps
from pathlib import Path
from typing import Annotated

from cyclopts import App, Parameter, validators

from orndroids.base.errors import InputError, command_line
from orndroids.base.files import PRESETS
from orndroids.base.outputs import check_output, stopping_like_ctrl_c, unfinished_path
from orndroids.cli.options import NO_TRACK_FLAGS, Output, TrackFlags


def fit(
    file: Path,
    /,
    *,
    output: Output = Path("fitted.toml"),
    scene: str | None = None,
    effort: Annotated[float, Parameter(validator=validators.Number(gt=0, lte=100))] = 1.0,
    plugin: tuple[Path, ...] = (),
    force: bool = False,
    json: bool = False,
    tracks: TrackFlags = NO_TRACK_FLAGS,
) -> None:
    """Write a scene whose flock behaves like some real animals' tracks.

    Parameters
    ----------
    file
        Tracks or a recording, as for `measure`.
    output
        The scene to write.
    scene
        A preset or a TOML file to start from. The three rules' weights and radii are fitted, and
        its other keys are kept.
    effort
        How long to search. 0.05 gives a rough fit in seconds.
    plugin
        A Python file that the scene needs, which is run. Repeat it for more.
    force
        Replace the output if it exists.
    json
        Print the report as JSON.
    """
    check_output(output, file, scene, *plugin, *PRESETS.glob("*.toml"))
    if output.suffix.lower() != ".toml":
        raise InputError(f"{output}: -o writes a scene, so end it in .toml.")
    if output.exists() and not force:
        raise InputError(f"{output}: this file exists. Name another with -o, or add --force.")
    from orndroids.lab import fit as fitting
    from orndroids.scene import load_plugin

    for path in plugin:
        load_plugin(path)
    with stopping_like_ctrl_c():
        result = fitting.fit(tracks.open(file), scene, effort=effort)
    if result.interrupted:  # Half a fit must not replace a whole one.
        output = unfinished_path(output)
    result.save(output, force=force)
    if json:
        print(dumps({"output": str(output), **result.report}, indent=2))
    else:
        print(f"{result}\nWrote {output}. To watch it: {command_line('orndroids', output)}")
    if result.interrupted:
        raise KeyboardInterrupt


def register(app: App) -> None:
    app.command(fit)
