"""The flags of every command that takes a scene."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

if TYPE_CHECKING:
    from orndroids.scene import Scene

Output = Annotated[Path, Parameter(name=["--output", "-o"])]
OptionalOutput = Annotated[Path | None, Parameter(name=["--output", "-o"])]


@Parameter(name="*", group="Scene")
@dataclass(frozen=True, kw_only=True)
class SceneFlags:
    """Changes to the scene.

    Parameters
    ----------
    numB
        How many Orns.
    numTribes
        How many tribes.
    seed
        The seed of every random draw.
    set
        KEY=VALUE, such as cohesion.weight=2. Repeat it for more.
    plugin
        A Python file of your own behaviours and states, which is run. Repeat it for more.
    """

    numB: Annotated[str | None, Parameter(name="--numB", allow_leading_hyphen=True)] = None
    numTribes: Annotated[str | None, Parameter(name="--numTribes", allow_leading_hyphen=True)] = (
        None
    )
    seed: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None
    set: tuple[str, ...] = ()
    plugin: tuple[Path, ...] = ()

    def overrides(self) -> dict[str, Any]:
        """The flags as dotted keys and values."""
        from orndroids.scene import parse_assignment

        named = {"numB": self.numB, "numTribes": self.numTribes, "seed": self.seed}
        given = [f"{key}={value}" for key, value in named.items() if value is not None]
        return dict(map(parse_assignment, (*self.set, *given)))

    def run_plugins(self) -> None:
        """Run each plugin, once."""
        from orndroids.core.paths import followed
        from orndroids.scene import load_plugin

        for path in self.plugin:
            load_plugin(followed(path))

    def load(self, source: str | Path) -> "Scene":
        """Run the plugins, then read a preset or a file with the flags applied."""
        from orndroids.scene import load_scene

        self.run_plugins()
        return load_scene(source, **self.overrides())


NO_FLAGS = SceneFlags()
