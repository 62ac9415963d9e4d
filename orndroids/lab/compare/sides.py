"""The two sides of a comparison: frames at one interval, and what is measured of them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from orndroids.base.errors import InputError
from orndroids.base.frame import Frame
from orndroids.formats.opening import is_trajectory
from orndroids.formats.trajectory import Trajectory
from orndroids.lab.console import progress
from orndroids.lab.measures import Doubles
from orndroids.lab.measuring import as_frames
from orndroids.lab.series import Estimate, Selection, estimate_mean
from orndroids.lab.tables import frames_in_full
from orndroids.lab.tables.columns import Columns
from orndroids.lab.tables.samples import pooled
from orndroids.scene import Scene, load_scene
from orndroids.simulation import Simulation

USUAL_INTERVAL = 0.1  # seconds between frames, unless a side is short or has fewer
LONGEST_INTERVAL = 1.0  # between a scene's frames, however rare the other side's are
FEWEST_FRAMES = 100  # that a side is thinned to
MOST_ROWS = 5_000_000  # of a scene's frames, which are held in memory
SECONDS = 20.0  # of a scene's flight


@dataclass(frozen=True)
class Side:
    """`kind` is "scene", "recording", "tracks" or, for a list of them, "frames"."""

    name: str
    kind: str
    chosen: Selection

    @cached_property
    def frames(self) -> Columns:
        """A row of measures for each frame."""
        table = frames_in_full(self.chosen)
        spacing = table["nearest_neighbour_distance"]
        return table | {
            "spacings_per_second": table["speed"] / np.where(spacing > 0, spacing, np.nan)
        }

    @cached_property
    def means(self) -> dict[str, Estimate]:
        _, _, *series = self.frames.items()
        return {name: estimate_mean(values) for name, values in series}

    @cached_property
    def samples(self) -> dict[str, Doubles]:
        """Individuals' speeds, spacings and turning rates."""
        return pooled(self.chosen)

    @property
    def spacing(self) -> float | None:
        return self.means["nearest_neighbour_distance"].mean

    def facts(self) -> dict[str, Any]:
        """As `--json` prints them."""
        times = self.frames["time"]
        facts = {"name": self.name, "kind": self.kind, "frames": len(times)}
        facts |= {"duration": float(np.ptp(times)), "interval": self.chosen.interval}
        errors = {name: estimate._asdict() for name, estimate in self.means.items()}
        means = {name: estimate.pop("mean") for name, estimate in errors.items()}
        return facts | means | {"uncertainty": errors}


def name_of(source: Any, otherwise: str) -> str:
    """A file's or a preset's name."""
    if isinstance(source, Trajectory):
        return source.path.name
    return Path(source).name if isinstance(source, str | Path) else otherwise


def opened(source: Any, skip: float, min_count: int) -> Simulation | Selection:
    """A flight that has yet to be flown, or frames that there already are."""
    if isinstance(source, str | Path) and not is_trajectory(source):
        source = load_scene(source)
    if isinstance(source, Scene | Simulation):
        return Simulation(source) if isinstance(source, Scene) else source
    if not isinstance(source, str | Path | Frame | Iterable):
        kind = type(source).__name__
        raise InputError(f"compare takes scenes, simulations, tracks and paths, not {kind}.")
    return Selection(as_frames(source), skip=skip, min_count=min_count)


def sides_of(
    sources: Sequence[Simulation | Selection],
    names: Sequence[str],
    settle: float,
    seconds: float | None,
    interval: float | None,
) -> list[Side]:
    """Both at one interval, as nearly as they allow, since a turning rate depends on it."""
    stored = {at: each for at, each in enumerate(sources) if isinstance(each, Selection)}
    if interval is None:
        spans = [np.ptp(each.times[each.indices]) for each in stored.values() if each.interval]
        shortest = min(seconds or SECONDS, *spans, np.inf)
        own = (each.interval for each in stored.values())
        interval = max(min(USUAL_INTERVAL, shortest / FEWEST_FRAMES), *own, 0)
    for at, each in stored.items():
        stored[at] = replace(each, every=max(1, round(interval / (each.interval or interval))))
    reached = max((each.interval for each in stored.values()), default=0) or interval
    sides = []
    for at, (name, source) in enumerate(zip(names, sources, strict=True)):
        if isinstance(source, Simulation):
            frames = _flight(source, settle, seconds, min(reached, LONGEST_INTERVAL))
            sides.append(Side(name, "scene", Selection(frames)))
        elif isinstance(source.frames, Trajectory):
            ours = source.frames.metadata.version is not None
            sides.append(Side(name, "recording" if ours else "tracks", stored[at]))
        else:
            sides.append(Side(name, "frames", stored[at]))
    return sides


def _flight(sim: Simulation, settle: float, seconds: float | None, interval: float) -> list[Frame]:
    rate = sim.scene.tick_rate
    stride, unseen = max(1, round(interval * rate)), round(settle * rate)
    wanted = (seconds or max(SECONDS, FEWEST_FRAMES * interval)) * rate / stride
    count = round(min(wanted, max(4, MOST_ROWS / sim.scene.numB)))
    frames = []
    with progress("Flying", unseen + count * stride) as advance:
        for tick in range(unseen + count * stride + 1):
            if tick:
                sim.step()
                advance(1)
            if tick >= unseen and (tick - unseen) % stride == 0:
                frames.append(replace(sim.frame(), scents={}, extra={}))
    return frames


# What a reader must know before setting two sides' figures against each other.


OTHER_UNITS = 3.0  # Spacings further apart than this factor are probably in different units.
FEW_FRAMES = 5  # independent ones, below which a margin is itself in doubt


def _factor(one: float | None, other: float | None) -> float:
    return max(one / other, other / one) if one and other else 1.0


def scales_differ(a: Side, b: Side) -> bool:
    """Whether lengths are better drawn in each side's own spacings."""
    return _factor(a.spacing, b.spacing) > OTHER_UNITS


def notes(a: Side, b: Side) -> Iterator[str]:
    """A sentence or two for each doubt."""
    if scales_differ(a, b):
        yield (
            f"One spacing is {_factor(a.spacing, b.spacing):,.1f} times the other, so the units "
            "may differ. Polarization, milling, angles and spacings_per_second do not depend on "
            "the unit of length."
        )
    elif {a.kind, b.kind} - {"scene", "recording"}:
        yield "Tracks keep their file's unit of length, so the two sides' units may differ."
    if (a.chosen.stage.plane == "none") != (b.chosen.stage.plane == "none"):
        yield "One side is flat and the other is not, which alters spacing and shape."
    if _factor(a.means["count"].mean, b.means["count"].mean) > 2:
        yield "The counts differ. A smaller group has more polarization and milling by chance."
    if _factor(a.chosen.interval, b.chosen.interval) > 1.2:
        yield (
            f"Frames are {a.chosen.interval:.3g} s and {b.chosen.interval:.3g} s apart. A turning "
            "rate is lower over a longer interval."
        )
    for side in a, b:
        steady = (side.means[name].independent_frames for name in ("polarization", "milling"))
        if min((count for count in steady if count), default=FEW_FRAMES) < FEW_FRAMES:
            fix = " More --seconds would narrow them." * (side.kind == "scene")
            yield f"{side.name!r} changes slowly for its length, so its margins are rough.{fix}"
