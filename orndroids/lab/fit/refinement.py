"""Adjusting a scene until its flock, flown from a scatter, has the animals' group measures."""

import math
from collections.abc import Callable
from contextlib import suppress

import numpy as np
from scipy.optimize import differential_evolution

from orndroids.lab.fit.draft import Draft, Keys
from orndroids.lab.fit.flights import Flights
from orndroids.lab.members import Doubles

_POPULATION = 12
_FINALISTS, _HEATS = 4, 3  # The best few are flown again on this many new seeds.
_PULL = 0.1  # of the regression's values, against the measures


class _Done(Exception):
    pass


class Refinement:
    """`best` is the best keys so far, and so survives an interruption."""

    def __init__(
        self, draft: Draft, flights: Flights, keys: Keys, guess: Keys, tell: Callable[[], None]
    ) -> None:
        self.draft, self.flights, self.best, self._tell = draft, flights, keys, tell
        self._regressed, self._guess = keys, guess

    def _ranges(self, social: bool) -> dict[str, tuple[float, float]]:
        """The least and the most for each key that may be adjusted."""
        keys, guess, survey = self.best, self._guess, self.draft.survey
        scene = self.draft.scene(keys)

        def around(key: str, down: float, up: float) -> tuple[float, float]:
            known = [each[key] for each in (keys, guess) if each.get(key)] or [_value(scene, key)]
            return max(min(known), 1e-12) / down, max(*known, 1e-12) * up

        ranges = {"cruise.speed": (0.7 * survey.speed, 1.4 * survey.speed)}
        ranges |= {key: around(key, 2, 2) for key in ("cruise.weight", "wander.weight")}
        if scene.world.edges == "soft":
            ranges |= {"boundary.weight": around("boundary.weight", 8, 1.5)}
            ranges |= {"boundary.margin": (0.1, 1)}
        if scene.roving.enabled and "roving.weight" in keys:
            ranges["roving.weight"] = around("roving.weight", 2, 2)
        if social:
            ranges["separation.weight"] = around("separation.weight", 30, 2)
            ranges["alignment.weight"] = around("alignment.weight", 3, 2)
            ranges["cohesion.weight"] = around("cohesion.weight", 100, 2)
            ranges["separation.radius"] = survey.spacing, 5 * survey.spacing
            for rule in ("alignment", "cohesion"):
                if getattr(scene, rule).neighbourhood == "radius":
                    ranges[f"{rule}.radius"] = 1.5 * survey.spacing, 9 * survey.spacing
            if scene.cohesion.neighbourhood != "radius":
                ranges["cohesion.spacing"] = around("cohesion.spacing", 2, 2)
        acting = {key: r for key, r in ranges.items() if getattr(scene, key.split(".")[0]).enabled}
        return self.draft.free(acting)

    def run(self, social: bool, budget: int) -> None:
        """Search by differential evolution, in no more than `budget` flights."""
        if not (ranges := self._ranges(social)) or budget < 1:
            return
        names, (low, high) = list(ranges), np.log(list(ranges.values())).T
        start, scene = self.best, self.draft.scene(self.best)

        def point(changes: Keys) -> Doubles:
            own = (changes.get(key, _value(scene, key)) for key in names)
            return np.log([max(value, 1e-300) for value in own]).clip(low, high)

        tried: list[tuple[float, int, Keys]] = []
        own, left = point({}), budget - min(budget // 4, _FINALISTS * _HEATS * 2)

        def misfit(x: Doubles) -> float:
            nonlocal left
            keys = start | dict(zip(names, np.exp(x).tolist(), strict=True))
            keys = start if x is own else keys
            score = _PULL * float(np.log1p((x - own) ** 2).sum())
            for hard in (False, True):
                if left <= 0:
                    raise _Done
                left -= 1
                flown = self._misfit(keys, len(tried), hard)
                # One that fails from the easy start is not worth a second flight.
                if not hard and tried and flown > 3 * min(each[0] for each in tried) + 3:
                    score += 2 * flown
                    break
                score += flown
            tried.append((score, len(tried), keys))
            self.best = min(tried)[2]
            return score

        # Beside the regression's own, try the usual flock, and a loose one that only walls hold.
        guess, survey = self._guess, self.draft.survey
        loose = {"cohesion.weight": 0, "separation.radius": 3 * survey.spacing}
        loose |= {"separation.weight": guess["separation.weight"] / 10}
        loose |= {key: guess[key] for key in ("cruise.speed", "cruise.weight", "boundary.weight")}
        starts = [own, point(loose), point(guess | loose), point(guess)]
        random = np.random.default_rng(0)
        while len(starts) < _POPULATION:
            step = random.normal(size=len(names)) * (high - low) / 4
            starts.append((starts[len(starts) % 4] + step).clip(low, high))
        with suppress(_Done):
            misfit(own)
            differential_evolution(
                misfit,
                np.transpose([low, high]),
                init=starts,
                seed=0,
                polish=False,
                tol=0,
                mutation=(0.3, 0.8),
                maxiter=budget,
            )
        heats = min(budget // 4, _FINALISTS * _HEATS * 2) // (2 * _FINALISTS)
        if heats:
            finalists = [keys for _, _, keys in sorted(tried)[:_FINALISTS]]
            seeds = [(1000 + heat, hard) for heat in range(heats) for hard in (False, True)]
            self.best = min(finalists, key=lambda k: sum(self._misfit(k, *s) for s in seeds))

    def _misfit(self, keys: Keys, seed: int, hard: bool) -> float:
        self._tell()
        scene = self.draft.scene(keys).changed({"seed": seed})
        errors = self.flights.errors(self.flights.settled(scene, hard=hard))
        return sum(2 * (math.hypot(1, error) - 1) for error in errors.values()) / (2 if hard else 1)


def _value(scene: object, key: str) -> float:
    table, name = key.split(".")
    return float(getattr(getattr(scene, table), name))
