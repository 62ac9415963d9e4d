"""The scene that a fit works on: what the user gave, under the keys that the fit may set."""

import math
from typing import Any

import numpy as np
from pydantic import BaseModel

from orndroids.base.errors import InputError, SceneError
from orndroids.base.look import Look
from orndroids.base.settings import extra_of
from orndroids.formats.tracks.presentation import Presentation
from orndroids.lab.fit.survey import Samples, Survey, means
from orndroids.scene import Scene
from orndroids.scene.growth import GROWING

Keys = dict[str, Any]  # Values by dotted key.

SOCIAL = "separation", "alignment", "cohesion"
_LOOK = "colour_by", "trails", "fog", "shadows", "origin", "elevation", "field_of_view"
_SIZES = "radius", "spacing", "nearest"
_ALWAYS = {"world.plane", *(f"{rule}.{key}" for rule in SOCIAL for key in ("weight", *_SIZES))}
# Setting any of these would stop a scene from streaming with its count.
_GROWTH = {".".join(key) for key in GROWING} | {"world.size", "world.edges", "roving.enabled"}
_GROWTH |= {"cohesion.neighbourhood", "alignment.neighbourhood", "tick_rate"}


class Draft:
    """Makes scenes from fitted keys. The three rules' weights and sizes, the count and the plane
    are always the fit's. Any other key that `start` gives is kept."""

    def __init__(self, survey: Survey, start: Scene | None) -> None:
        self.survey, self.start = survey, start or Scene()
        self.kept = _given(self.start) - _ALWAYS
        if "world.neighbours" in self.kept:
            self.kept.add("world.size")
        self._shown = Presentation(survey.tracks).stage  # So that the two look alike.
        self.counts = self._counts()
        if start and "growth" not in self.kept and self.scene({}).growth > 1:
            self.kept |= _GROWTH

    def _counts(self) -> Keys:
        counts, listed = self.survey.counts.tolist(), self.start.tribes
        if len(counts) == 1 and not listed and "numTribes" in self.kept:
            return {"numB": counts[0], "numTribes": min(self.start.numTribes, counts[0])}
        if listed and len(counts) != self.start.numTribes:
            return {"numB": sum(counts)}
        tribes = [tribe.model_dump(exclude_unset=True) for tribe in listed]
        tribes += [{}] * (len(counts) - len(tribes))
        length = rounded(self._shown.tribes[0].length)
        tribes = [
            {"length": length} | own | {"count": n} for own, n in zip(tribes, counts, strict=True)
        ]
        if len(counts) == 1:
            del tribes[0]["count"]
        return {"numB": sum(counts), "numTribes": len(counts), "tribes": tribes}

    def free(self, keys: Keys) -> Keys:
        """Those of some keys that the fit may set."""
        return {key: value for key, value in keys.items() if key not in self.kept}

    def scene(self, keys: Keys) -> Scene:
        try:
            return self.start.changed(self.counts | self.free(keys))
        except SceneError as error:
            fix = "Check --rate and --scene, or give the positions in other units."
            path = self.survey.tracks.path
            raise InputError(f"{path}: no scene can hold its values. {fix}\n{error}") from None

    def first_guess(self, samples: Samples) -> Keys:
        """The default flock, at the tracks' scales of length and time."""
        survey = self.survey
        length, speed = survey.spacing, survey.speed
        rate = speed / length / 3  # The default flock takes about a third of a second per spacing.
        sizes = np.linalg.norm(samples.acceleration, axis=1)
        usual = float(np.mean(sizes[sizes > 0])) if (sizes > 0).any() else speed * rate
        reach = np.quantile(np.linalg.norm(samples.position, axis=1), 0.998) + length
        # As near to 60 a second as gives a step from 2 to 16 ticks.
        ticks = np.clip(60, 2 / samples.interval, 16 / samples.interval)
        keys: Keys = {
            "tick_rate": float(np.clip(rounded(ticks, 2), 0.1, 10_000)),
            "world.plane": survey.plane,
            "world.edges": "soft",
            "world.size": 2 * reach,
            "world.start_spacing": min(1.3 * length, 1e3),
            "motion.max_speed": max(samples.top_speed, 1.05 * speed),
            "motion.max_force": 12 * max(usual, speed * rate),
            "cruise.speed": speed,
            "cruise.weight": 1.5 * rate,
            "separation.radius": 1.4 * length,
            "cohesion.spacing": length,
            "alignment.weight": 2.5 * rate,
            "wander.weight": 0.5 * speed * rate,
            "wander.jitter": min(70 * math.sqrt(rate), 3600),
            "roving.enabled": False,
            "boundary.weight": 2.5 * speed * rate,
            "boundary.margin": 0.35,
        }
        found = means(survey.summary)
        if found.get("radius", reach) > reach / 2:  # They fill the arena.
            keys["world.start"] = "uniform"
        if found.get("polarization", 1) < 0.5:  # As a whole tribe, they would align.
            keys |= {"alignment.neighbourhood": "radius", "alignment.radius": 3 * length}
        usual_look = Look()
        keys |= {
            f"look.{k}": v
            for k, v in self._shown.look
            if k in _LOOK and v != getattr(usual_look, k)
        }
        keys |= {f"{rule}.weight": 1.2 * speed * rate for rule in ("separation", "cohesion")}
        if len(survey.counts) > 1:
            keys["dodge.radius"] = 0.6 * length
            keys |= {"dodge.weight": 7 * speed * rate, "territory.weight": 1.4 * speed * rate}
            keys |= {"territory.margin": 3.5 * length, "territory.foresight": 1.5 / rate}
        if survey.stage.edges == "wrap":
            keys |= {"world.edges": "wrap", "world.size": survey.stage.size}
        return keys


def applies(scene: Scene, key: str) -> bool:
    """False for a key that needs another choice in its table, as a radius does."""
    name, _, own = key.partition(".")
    if not own:
        return True
    table = getattr(scene, name)
    other, needed = extra_of(type(table).model_fields[own]).get("only_with", ("", ""))
    return not other or getattr(table, other) == needed


def value_in(scene: Scene, key: str) -> Any:
    """The value of a table's dotted key, or None if it has no effect in this scene."""
    name, own = key.split(".")
    table = getattr(scene, name)
    idle = not getattr(table, "enabled", True) or not applies(scene, key)
    idle |= name == "boundary" and scene.world.edges != "soft"
    idle |= key == "cohesion.spacing" and table.neighbourhood == "radius"
    return (
        None
        if idle or (own != "weight" and not getattr(table, "weight", 1))
        else getattr(table, own)
    )


def rounded(value: Any, digits: int = 3) -> Any:
    return float(f"{value:.{digits}g}") if isinstance(value, float | np.floating) else value


def _given(table: BaseModel, prefix: str = "") -> set[str]:
    """The dotted keys that were written out."""
    keys = set()
    for name in table.model_fields_set:
        value = getattr(table, name)
        keys |= _given(value, f"{name}.") if isinstance(value, BaseModel) else {prefix + name}
    return keys
