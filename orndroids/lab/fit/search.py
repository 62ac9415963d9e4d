"""Searching for the neighbourhoods, radii and arena with which the regression fits best."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.optimize import minimize, minimize_scalar

from orndroids.lab.fit.draft import SOCIAL, Draft, Keys
from orndroids.lab.fit.regression import Forces, Regression, SharedForces, Solution
from orndroids.lab.fit.survey import Samples, means
from orndroids.lab.measures import Doubles

_GRID = 6  # points, across a size's range


class Search:
    """Holds the best `keys` so far, and the `terms` that have earned a place in the regression.

    "thrust" is along the heading, and "drag" against the velocity. The cruise rule is made of them.
    """

    def __init__(
        self, draft: Draft, samples: Samples, keys: Keys, quick: bool, tell: Callable[[], None]
    ) -> None:
        self.draft, self.samples, self.keys, self._tell = draft, samples, dict(keys), tell
        self._quick, self._first = quick, keys
        self.forces, self.centre = Forces(samples), np.zeros(3)
        self.columns = {"thrust": self.forces.heading, "drag": -self.forces.velocity}
        self.terms = list(self.columns)
        self.trust: Doubles | None = None
        self.restart()
        # Far more than chance would give, even to the best of many tries.
        self.least_gain = 10 + 3e-4 * len(self.regression.rows)

    def restart(self) -> None:
        """Set up the regression afresh, for the present keys and trust."""
        survey, spacing = self.draft.survey, self.draft.scene(self.keys).cohesion.spacing
        self.shared = SharedForces(self.samples, survey.stage, survey.free, spacing)
        self.regression = Regression(self.shared, self.trust)
        for name in self.terms:
            self.regression.set(name, self.columns[name])

    def solve(self, without: Sequence[str] = ()) -> Solution:
        return self.regression.solve([name for name in self.terms if name not in without])

    def evidence(self) -> float:
        """The social rules' gain in log-likelihood, for each sample."""
        return (self.solve(SOCIAL).loss - self.solve().loss) / len(self.regression.rows)

    def discount_outliers(self) -> None:
        self.trust = None
        self.restart()
        self.trust = self.regression.trust(self.solve())
        self.restart()

    def loss(self, rule: str, keys: Keys, centre: Doubles | None = None) -> float:
        """With a rule's force worked out again under some other keys."""
        self._tell()
        scene = self.draft.scene(self.keys | keys)
        self.columns[rule] = self.forces.of(rule, scene, self.centre if centre is None else centre)
        self.regression.set(rule, self.columns[rule])
        return self.regression.solve([*dict.fromkeys([*self.terms, rule])]).loss

    def _keep(self, rule: str, keys: Keys, centre: Doubles | None = None) -> None:
        """Take up a rule with these keys if it earns its place, and otherwise drop it."""
        self.terms = [name for name in self.terms if name != rule]
        gain = self.solve().loss - self.loss(rule, keys, centre)
        if gain > self.least_gain * (1 if centre is None else 3):
            self.terms.append(rule)
            self.keys |= self.draft.free(keys)
            self.centre = self.centre if centre is None else centre
        elif centre is not None:
            self.keys |= {key: self._first[key] for key in keys}
            self.centre = np.zeros(3)

    def improve(self, rule: str, thorough: bool) -> None:
        """Try every neighbourhood of a rule or, unless `thorough`, only sizes near its own."""
        scene, kind = self.draft.scene(self.keys), f"{rule}.neighbourhood"
        if not getattr(scene, rule).enabled:
            return
        options = self._options(rule)
        if rule != "dodge" and (kind in self.draft.kept or (not thorough and rule in self.terms)):
            options = {k: v for k, v in options.items() if k == getattr(scene, rule).neighbourhood}
        if not thorough and rule in self.terms:
            options = {k: (key, self._near(key, sizes)) for k, (key, sizes) in options.items()}
        found = [self._scan(rule, {kind: k} if k else {}, *o) for k, o in options.items()]
        if not found:
            return
        # The nearest few are slow to find, so they must do clearly better than a radius.
        handicap = self.least_gain + 0.1 * (self.solve([rule]).loss - min(f[0] for f in found))
        _, keys, key, bounds = min(found, key=lambda f: f[0] + handicap * f[2].endswith("nearest"))
        if not key.endswith("nearest"):
            best = minimize_scalar(
                lambda x: self.loss(rule, keys | {key: np.exp(x)}),
                bounds=np.log(bounds),
                options={"xatol": 0.1 if self._quick else 0.03 if thorough else 0.008},
            )
            keys[key] = float(np.exp(best.x))
        self._keep(rule, keys)

    def _options(self, rule: str) -> dict[str, tuple[str, list]]:
        """For each neighbourhood, the key of its size and the sizes to try first."""
        survey = self.draft.survey
        spacing, width = survey.spacing, 2 * means(survey.summary).get("radius", 0)

        def sizes(key: str, low: float, high: float) -> tuple[str, list]:
            return f"{rule}.{key}", np.geomspace(low, high, _GRID - 2 * self._quick).tolist()

        if rule == "dodge":
            return {"": sizes("radius", 0.3 * spacing, 2 * spacing)}
        if rule == "separation":
            near = sizes("radius", 0.7 * spacing, 5 * spacing)
            kept = f"{rule}.neighbourhood" in self.draft.kept
            return {"radius": near} | ({"tribe": near, "nearest": near} if kept else {})
        ranks = [k for k in (1, 2, 4, 7, 11, 16) if k < survey.counts.min() - 1] or [1]
        local = {
            "radius": sizes("radius", 1.3 * spacing, np.clip(width, 3 * spacing, 12 * spacing)),
            "nearest": (f"{rule}.nearest", ranks),
        }
        if self._quick and f"{rule}.neighbourhood" not in self.draft.kept:
            del local["nearest"]
        if rule == "alignment":  # With the whole tribe, it cannot be told from drag.
            return local
        roomiest = 1.5 * width / 2 / (survey.counts.mean() / 4) ** (1 / survey.free.sum())
        return local | {"tribe": sizes("spacing", 0.15 * roomiest, roomiest)}

    def _near(self, key: str, sizes: list) -> list:
        own = self.keys[key]
        if key.endswith("nearest"):
            return list(range(max(own - 2, 1), own + 3))
        return [own / 1.25, own, own * 1.25]

    def _scan(self, rule: str, keys: Keys, key: str, sizes: list) -> tuple[float, Keys, str, list]:
        """The least loss, its keys, the size's key, and the sizes on either side of the best."""
        losses = [self.loss(rule, keys | {key: size}) for size in sizes]
        at = int(np.argmin(losses))
        bounds = [sizes[max(at - 1, 0)], sizes[min(at + 1, len(sizes) - 1)]]
        return losses[at], keys | {key: sizes[at]}, key, bounds

    def improve_arena(self, tries: int) -> None:
        """Find the soft world's centre, its size and its margin."""
        scene, free = self.draft.scene(self.keys), self.draft.survey.free > 0
        if scene.world.edges != "soft" or not scene.boundary.enabled:
            return
        scale, position = (
            scene.stage.size / 2,
            self.samples.position[:: len(self.samples) // 5000 + 1],
        )

        def arena(x: Doubles) -> tuple[Keys, Doubles]:
            centre = np.zeros(3)
            centre[free] = x[2:].clip(-0.5, 0.5) * scale
            # Nobody can be beyond the edge, and nothing is known of what lies beyond everybody.
            reach = np.quantile(np.linalg.norm(position - centre, axis=1), 0.998)
            radius = reach * np.clip(x[0], 1.02, 1.5)
            margin = np.clip(1 - x[1] * reach / radius, 0.05, 1)
            return {"world.size": float(2 * radius), "boundary.margin": float(margin)}, centre

        def loss(x: Doubles) -> float:
            return self.loss("boundary", *arena(x))

        reach = np.quantile(np.linalg.norm(position - self.centre, axis=1), 0.998)
        own = [
            scale / reach,
            (1 - scene.boundary.margin) * scale / reach,
            *self.centre[free] / scale,
        ]
        starts = [own, *([1.15, inner, *np.zeros(free.sum())] for inner in (0.1, 0.5, 0.7, 0.85))]
        first = min(np.array(starts), key=loss)
        simplex = first + 0.1 * np.eye(len(first) + 1, len(first))
        options = {"maxfev": tries, "initial_simplex": simplex, "xatol": 0.005, "fatol": 0.5}
        keys, centre = arena(minimize(loss, first, method="Nelder-Mead", options=options).x)
        self._keep("boundary", keys, centre)

    def rules(self) -> list[str]:
        """Those that could act among these animals."""
        counts = self.draft.survey.counts
        return [*SOCIAL * bool(counts.max() > 1), *["dodge"] * (len(counts) > 1)]

    def size_margin(self, rule: str) -> dict[str, float]:
        """How far a rule's size can move before the fit is clearly worse. It may be infinite."""
        kind = getattr(self.draft.scene(self.keys), rule).neighbourhood
        key = self._options(rule)[kind][0]
        own = self.keys[key]
        step = max(round(own / 5), 1) if key.endswith("nearest") else own / 5
        low, high, best = (self.loss(rule, {key: max(own + s, step)}) for s in (-step, step, 0))
        rise = (low + high) / 2 - best
        return {key: step * np.sqrt(self.least_gain / rise) if rise > 0 else np.inf}
