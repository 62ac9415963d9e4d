"""The two sides of a comparison: their frames at one interval, their measures, and caveats."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from orndroids.base.frame import Frame
from orndroids.formats.trajectory import Trajectory
from orndroids.lab.console import progress
from orndroids.lab.measures import Doubles
from orndroids.lab.measuring import as_frames
from orndroids.lab.running import fly
from orndroids.lab.series import Estimate, Selection, estimate_mean, limits_of
from orndroids.lab.smoothing import differenced
from orndroids.lab.tables import frames_in_full
from orndroids.lab.tables.columns import Columns
from orndroids.lab.tables.samples import pooled
from orndroids.scene import Scene
from orndroids.scene.opening import Opener
from orndroids.simulation import Simulation

USUAL_INTERVAL = 0.1  # seconds between frames, unless a side is short or has fewer
LONGEST_INTERVAL = 1.0  # between a scene's frames, however rare the other side's are
FEWEST_FRAMES = 100  # that a side is thinned to
MOST_ROWS = 5_000_000  # of a scene's frames, which are held in memory
SECONDS = 20.0  # of a scene's flight
OTHER_UNITS = 3.0  # Spacings further apart than this factor are probably in different units.
FEW_FRAMES = 5  # independent ones, below which a margin is itself in doubt


@dataclass(frozen=True)
class Side:
    """One of the two flocks. `kind` is "scene", "recording", "tracks" or, for a list, "frames"."""

    name: str
    kind: str
    chosen: Selection
    is_differenced: bool = False  # Its velocities were found from positions, to match the other's.

    @cached_property
    def frames(self) -> Columns:
        """A row of measures for each frame."""
        table = frames_in_full(self.chosen)
        spacing = table["nearest_neighbour_distance"]
        spacing = np.where(spacing > 0, spacing, np.nan)
        return table | {"spacings_per_second": table["speed"] / spacing}

    @cached_property
    def means(self) -> dict[str, Estimate]:
        """Each measure's mean over the frames, with its uncertainty."""
        series = list(self.frames.items())[2:]  # The first two columns say which frame a row is.
        return {name: estimate_mean(values, limits_of(name)) for name, values in series}

    @cached_property
    def samples(self) -> dict[str, Doubles]:
        """Individuals' speeds, spacings and turning rates."""
        return pooled(self.chosen)

    @property
    def spacing(self) -> float | None:
        return self.means["nearest_neighbour_distance"].mean

    def facts(self) -> dict[str, Any]:
        """What `--json` prints about this side."""
        times = self.frames["time"]
        facts: dict[str, Any] = {
            "name": self.name,
            "kind": self.kind,
            "frames": len(times),
            "duration": float(np.ptp(times)),
            "interval": self.chosen.interval,
        }
        uncertainty = {}
        for name, estimate in self.means.items():
            uncertainty[name] = estimate._asdict()
            facts[name] = uncertainty[name].pop("mean")
        return facts | {"uncertainty": uncertainty}


def name_of(source: Any, otherwise: str) -> str:
    """A file's or a preset's name."""
    if isinstance(source, Trajectory):
        return source.path.name
    return Path(source).name if isinstance(source, str | Path) else otherwise


def opened(source: Any, skip: float, min_count: int) -> Simulation | Selection:
    """A simulation that is still to be flown, or the chosen frames of anything else."""
    if isinstance(source, str | Path):
        source = Opener().scene_or_recording(source)
    if isinstance(source, Scene):
        return Simulation(source)
    if isinstance(source, Simulation):
        return source
    return Selection(as_frames(source), skip=skip, min_count=min_count)


def sides_of(
    sources: Sequence[Simulation | Selection],
    names: Sequence[str],
    settle: float,
    seconds: float | None,
    interval: float | None,
    smooth: float,
) -> list[Side]:
    """Sample both at one interval, as nearly as they allow, since turning rates depend on it."""
    if interval is None:
        interval = _usual_interval([s for s in sources if isinstance(s, Selection)], seconds)
    sources = [_thinned(s, interval) if isinstance(s, Selection) else s for s in sources]
    # Stored frames can only be thinned by whole numbers, so a scene follows the interval they got.
    longest = max((s.interval for s in sources if isinstance(s, Selection)), default=0)
    scene_interval = min(longest or interval, LONGEST_INTERVAL)
    spans = [_difference_span(s) if isinstance(s, Selection) else 0 for s in sources]
    sides = []
    for name, source, own_span in zip(names, sources, spans, strict=True):
        span = max(spans) if max(spans) > 1.5 * own_span else 0
        if isinstance(source, Simulation):
            reach = round(span * source.scene.tick_rate)
            chosen = Selection(_flown_frames(source, settle, seconds, scene_interval, reach))
        else:
            reach = round(span / source.frame_interval) if source.frame_interval else 0
            chosen = replace(source, difference=reach, _cached={})
        sides.append(Side(name, _kind(source), replace(chosen, smooth=smooth), reach > 0))
    return sides


def _kind(source: Simulation | Selection) -> str:
    if isinstance(source, Simulation):
        return "scene"
    if isinstance(source.frames, Trajectory):
        return "tracks" if source.frames.metadata.version is None else "recording"
    return "frames"


def _difference_span(side: Selection) -> float:
    """The seconds between the frames of tracks whose velocities are central differences, or 0.

    Those are smoother than true velocities, so the other side would seem to turn faster.
    """
    if _kind(side) != "tracks" or len(side.times) < 3:
        return 0
    alike = []
    for index in np.linspace(1, len(side.times) - 2, 5).astype(int).tolist():
        before, frame, after = side.frames[index - 1 : index + 2]
        error = np.linalg.norm(differenced(before, frame, after).velocity - frame.velocity, axis=1)
        alike += (error <= 0.01 * np.linalg.norm(frame.velocity, axis=1)).tolist()
    return side.frame_interval if sum(alike) > 0.8 * len(alike) else 0


def _usual_interval(stored: list[Selection], seconds: float | None) -> float:
    """Short enough to give each side enough frames, but no shorter than a side's own."""
    durations = [np.ptp(side.times[side.indices]) for side in stored if side.interval]
    shortest = min([seconds or SECONDS, *durations])
    wanted = min(USUAL_INTERVAL, shortest / FEWEST_FRAMES)
    return max([wanted, *(side.interval for side in stored)])


def _thinned(side: Selection, interval: float) -> Selection:
    every = round(interval / side.interval) if side.interval else 1
    return replace(side, every=max(1, every))


def _flown_frames(
    sim: Simulation, settle: float, seconds: float | None, interval: float, reach: int
) -> list[Frame]:
    """Fly for `settle` seconds, and then take a frame in each `interval` for `seconds`.

    Velocities come from the positions `reach` ticks before and after, unless that is 0.
    """
    rate = sim.scene.tick_rate
    if not seconds:
        seconds = max(SECONDS, FEWEST_FRAMES * interval)
    stride = max(1, round(interval * rate))
    affordable = max(4, MOST_ROWS / sim.scene.numB)
    intervals = round(min(seconds * rate / stride, affordable))
    first = sim.tick + round(settle * rate)
    last = first + intervals * stride
    threes = [
        (max(t - reach, first), t, min(t + reach, last)) for t in range(first, last + 1, stride)
    ]
    flown: dict[int, Frame] = {}
    frames = []
    with progress("Flying", last - sim.tick) as advance:
        flight = fly(sim, sorted(set().union(*threes)), advance)
        for ticks in threes:
            flown = {tick: frame for tick, frame in flown.items() if tick >= ticks[0]}
            while ticks[-1] not in flown:
                frame = next(flight)
                flown[frame.tick] = replace(frame, scents={}, extra={})
            before, frame, after = (flown[tick] for tick in ticks)
            frames.append(differenced(before, frame, after) if reach else frame)
    return frames


def notes(a: Side, b: Side) -> Iterator[str]:
    """A sentence or two for each reason to be careful in comparing the two sides' figures."""
    if _factor(a.spacing, b.spacing) > OTHER_UNITS:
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
        if side.is_differenced:
            yield f"The velocities of {side.name!r} are found from positions, as the tracks' are."
        counts = [side.means[name].independent_frames for name in ("polarization", "milling")]
        if any(count < FEW_FRAMES for count in counts if count):
            fix = " More --seconds would narrow them." if side.kind == "scene" else ""
            yield f"{side.name!r} changes slowly for its length, so its margins are rough.{fix}"


def _factor(one: float | None, other: float | None) -> float:
    """The larger over the smaller, or 1 if either is unknown or 0."""
    return max(one / other, other / one) if one and other else 1.0
