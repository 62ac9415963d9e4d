"""The scene that a fit works on: the user's starting scene, with the fitted keys set in it."""

import math
from typing import Any

import numpy as np
from pydantic import BaseModel

from orndroids.base.errors import InputError, SceneError
from orndroids.base.look import Look
from orndroids.base.settings import extra_of
from orndroids.flock.rules import RULES
from orndroids.formats.tracks.presentation import Presentation
from orndroids.lab.fit.learning import Gains, Learned, Learner
from orndroids.lab.fit.survey import Survey, significant
from orndroids.lab.motion import Samples
from orndroids.scene import Scene
from orndroids.scene.growth import GROWING

Keys = dict[str, Any]  # Values by dotted key.

SOCIAL = "separation", "alignment", "cohesion"
SOCIAL_WEIGHTS = tuple(f"{rule}.weight" for rule in SOCIAL)
# The keys of the look that are copied from the way the tracks are shown.
_LOOK = "colour_by", "trails", "fog", "shadows", "origin", "elevation", "field_of_view"
_STEERING = *RULES, "motion", "steering", "brain"
_RULE_KEYS = "weight", "radius", "spacing", "nearest"
_ALWAYS_FITTED = {"world.plane"} | {f"{rule}.{key}" for rule in SOCIAL for key in _RULE_KEYS}
# Setting any of these would stop a scene from streaming with its count.
_GROWTH = {".".join(key) for key in GROWING} | {"world.size", "world.edges", "roving.enabled"}
_GROWTH |= {"cohesion.neighbourhood", "alignment.neighbourhood", "tick_rate"}


class Draft:
    """Makes scenes from fitted keys.

    The three rules' weights and sizes, the count and the plane are always fitted. Any other key
    that `start` gives is `kept`.
    """

    def __init__(self, survey: Survey, start: Scene | None) -> None:
        self.survey = survey
        self.start = start or Scene()
        self.kept = _given_keys(self.start) - _ALWAYS_FITTED
        if "world.neighbours" in self.kept:
            self.kept.add("world.size")
        self._shown = Presentation(survey.tracks).stage  # So that the two look alike.
        self.counts = self._counts()
        if start and "growth" not in self.kept and self.scene({}).growth > 1:
            self.kept |= _GROWTH
        self.social_off: Keys = dict.fromkeys(SOCIAL_WEIGHTS, 0.0)
        if len(survey.counts) > 1:
            self.social_off |= {"dodge.weight": 0.0, "territory.weight": 0.0}
        # Curves stand for all of an Orn's steering, so they would overrule a scene's own.
        self.allows_curves = not any(key.split(".")[0] in _STEERING for key in self.kept)
        self.has_curves = [each.kind for each in self.start.steering] == ["curves"]
        if self.has_curves:
            self.kept.remove("steering")

    def _counts(self) -> Keys:
        """The keys that give the scene as many Orns and tribes as the tracks have."""
        counts, listed = self.survey.counts.tolist(), self.start.tribes
        if len(counts) == 1 and not listed and "numTribes" in self.kept:
            return {"numB": counts[0], "numTribes": min(self.start.numTribes, counts[0])}
        if listed and len(counts) != self.start.numTribes:
            return {"numB": sum(counts)}
        length = significant(self._shown.tribes[0].length)
        tribes = []
        for at, count in enumerate(counts):
            tribe = {"length": length}
            if at < len(listed):
                tribe |= listed[at].model_dump(exclude_unset=True)
            tribe["count"] = count
            tribes.append(tribe)
        if len(counts) == 1:
            del tribes[0]["count"]
        return {"numB": sum(counts), "numTribes": len(counts), "tribes": tribes}

    def free(self, keys: Keys) -> Keys:
        """Those of some keys that the fit may set. Curves need a clock that suits them."""
        kept = self.kept - {"tick_rate"} if "steering" in keys else self.kept
        return {key: value for key, value in keys.items() if key not in kept}

    def scene(self, keys: Keys) -> Scene:
        """The starting scene, with the tracks' counts and those of `keys` that are free."""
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
            "tick_rate": float(np.clip(significant(ticks, 2), 0.1, 10_000)),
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
        if survey.means.get("radius", reach) > reach / 2:  # They fill the arena.
            keys["world.start"] = "uniform"
        if survey.means.get("polarization", 1) < 0.5:  # The whole tribe's would align them.
            keys |= {"alignment.neighbourhood": "radius", "alignment.radius": 3 * length}
        keys |= {f"{rule}.weight": 1.2 * speed * rate for rule in ("separation", "cohesion")}
        if len(survey.counts) > 1:
            keys["dodge.radius"] = 0.6 * length
            keys |= {"dodge.weight": 7 * speed * rate, "territory.weight": 1.4 * speed * rate}
            keys |= {"territory.margin": 3.5 * length, "territory.foresight": 1.5 / rate}
        return keys | self._stage_keys()

    def with_curves(self, learner: Learner, learned: Learned, gains: Gains) -> Keys:
        """The keys of a scene that is steered by some curves alone."""
        samples, survey = learner.samples, self.survey
        keys = self.social_off | {f"{rule}.weight": 0.0 for rule in ("cruise", "wander", "roving")}
        # A clump's radius, in spacings.
        room = (survey.counts.sum() / 4) ** (1 / survey.free.sum())
        keys |= {
            "steering": [learner.keys(learned, gains)],
            "tick_rate": self._tick_rate(samples.interval),
            "world.edges": "open",
            "world.size": 2.5 * np.quantile(np.linalg.norm(samples.position, axis=1), 0.9),
            "world.start_spacing": min(survey.means.get("radius", survey.spacing) / room, 1e3),
            "motion.max_speed": np.nanquantile(np.linalg.norm(samples.before, axis=1), 0.9995),
        }
        keys["motion.max_force"] = min(2 * keys["motion.max_speed"] * keys["tick_rate"], 1e6)
        return keys | self._stage_keys()

    def _tick_rate(self, interval: float) -> float:
        """A rate at which a decision lasts whole ticks. One that was given stays if it is near."""
        ticks = self.start.tick_rate * interval if "tick_rate" in self.kept else 0
        whole = max(round(ticks), 1)
        if abs(ticks / whole - 1) < 0.05:
            return self.start.tick_rate
        return significant(np.clip(whole / interval, 0.1, 10_000), 6)

    def _stage_keys(self) -> Keys:
        """The plane, any wrapping, and the look with which the tracks are shown."""
        keys: Keys = {"world.plane": self.survey.plane}
        if self.survey.stage.edges == "wrap":
            keys |= {"world.edges": "wrap", "world.size": self.survey.stage.size}
        for name in _LOOK:
            if (value := getattr(self._shown.look, name)) != getattr(Look(), name):
                keys[f"look.{name}"] = value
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
    if not getattr(table, "enabled", True) or not applies(scene, key):
        return None
    if name == "boundary" and scene.world.edges != "soft":
        return None
    if key == "cohesion.spacing" and table.neighbourhood == "radius":
        return None
    if own != "weight" and not getattr(table, "weight", 1):
        return None
    return getattr(table, own)


def _given_keys(table: BaseModel, prefix: str = "") -> set[str]:
    """The dotted keys that were written out."""
    keys = set()
    for name in table.model_fields_set:
        value = getattr(table, name)
        if isinstance(value, BaseModel):
            keys |= _given_keys(value, f"{name}.")
        else:
            keys.add(prefix + name)
    return keys
