"""What a reader must know before setting two sides' figures against each other."""

from collections.abc import Iterator

from orndroids.lab.compare.sides import Side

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
