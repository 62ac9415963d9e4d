"""Compiling a scene's, its tribes' and their states' settings into one table of traits."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from orndroids.brains.runner import BrainRunner
from orndroids.core import rng
from orndroids.core.distribution import Distribution, limits_of
from orndroids.core.settings import Length, Settings, extra_of, normalise_key, setting
from orndroids.core.timeline import Track
from orndroids.kernels.records import tabulate
from orndroids.scene import Scene
from orndroids.scene.tribes import TRAIT_NUMBERS, Traits
from orndroids.tick.traits import TraitTable, Varying
from orndroids.world.space import World

Tracks = Sequence[tuple[Track, int | None]]  # Each with its tribe, or None for the scene's key.


class _Body(Settings):
    length: Length = setting(1.0, "A tribe's `length`.", varies=True)


class _Record(Traits):
    body: _Body = _Body()


# The least and the most of each number that may differ from Orn to Orn, by its dotted key.
VARYING = {
    f"{section}.{key}": limits_of(field)
    for section, table in _Record.model_fields.items()
    for key, field in type(table.default).model_fields.items()
    if extra_of(field).get("varies")
}

_BY_SPELLING = {normalise_key(key): key for key in (*TRAIT_NUMBERS, "body.length")}


def trait_key(name: str) -> str | None:
    """The dotted key of a trait in any spelling. A tribe's `length` is "body.length"."""
    spelling = normalise_key(name)
    return "body.length" if spelling.rpartition(".")[2] == "length" else _BY_SPELLING.get(spelling)


def compile_traits(
    scene: Scene, world: World, runners: Sequence[BrainRunner], movers: list[Any], tracks: Tracks
) -> TraitTable:
    """`movers` gets those that the records number."""
    tribes = scene.all_tribes
    states = sum(len(runner.states) for runner in runners)
    row_of_state = np.tile(np.arange(len(tribes), dtype=np.int32)[:, None], states + 1)
    rows: list[tuple[int, dict[str, dict[str, Any]]]] = [
        (tribe, {}) for tribe in range(len(tribes))
    ]
    for runner in runners:
        for number, bound in runner.states.items():
            for tribe in runner.tribes if (overrides := bound.state.overrides()) else ():
                row_of_state[tribe, number] = len(rows)
                rows.append((tribe, overrides))

    settings = [
        _Record.model_construct(
            **dict(scene.traits_of(tribes[tribe], overrides)),
            body=_Body.model_construct(length=tribes[tribe].length),
        )
        for tribe, overrides in rows
    ]
    varying = {}
    for dotted, limits in VARYING.items():
        section, key = dotted.split(".")
        values = (getattr(getattr(each, section), key) for each in settings)
        varying[dotted] = Varying(
            limits,
            rng.key(scene.seed, f"trait {dotted}", 0),
            {row: value for row, value in enumerate(values) if isinstance(value, Distribution)},
            [row for row, (_, overrides) in enumerate(rows) if key in overrides.get(section, ())],
        )
    records, by_state = tabulate(_Record, settings, movers), len(rows) > len(tribes)
    masked = [(track, _changed_by(track, tribe, scene, rows)) for track, tribe in tracks]
    return TraitTable(
        records, row_of_state if by_state else None, varying, _relations(scene), world, masked
    )


def _changed_by(
    track: Track, owner: int | None, scene: Scene, rows: list[tuple[int, dict[str, Any]]]
) -> np.ndarray:
    """A mask of the rows that do not override a track's key. A ramp changes them all."""
    if track.changes[0].is_ramp:
        return np.ones(len(rows), bool)
    section, key = track.key.split(".")
    tribes = [
        key not in tribe.overrides().get(section, ()) if owner is None else number == owner
        for number, tribe in enumerate(scene.all_tribes)
    ]
    return np.array([tribes[tribe] and key not in state.get(section, ()) for tribe, state in rows])


def _relations(scene: Scene) -> np.ndarray:
    """Tribes avoid one another, unless told otherwise, or joined by the other."""
    tribes = scene.all_tribes
    given = np.array([[a.relations.get(str(b.name), "") for b in tribes] for a in tribes], "U6")
    relations = np.where(given != "", given, np.where(given.T == "join", "ignore", "avoid"))
    np.fill_diagonal(relations, "own")
    return relations
