"""Searching for the neighbourhoods, radii and arena with which the regression fits best."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize, minimize_scalar

from orndroids.lab.fit.draft import SOCIAL, Draft, Keys
from orndroids.lab.fit.regression import Forces, Regression, SharedForces, Solution
from orndroids.lab.measures import Doubles
from orndroids.lab.motion import Samples

_GRID = 6  # sizes that are tried across a range
_QUICK_GRID = 4


class _Scan(NamedTuple):
    """The best of some sizes of one neighbourhood."""

    loss: float
    keys: Keys
    size_key: str
    bounds: list  # the sizes on either side of the best


class RuleSearch:
    """Holds the best `keys` so far, and the `terms` that improve the regression enough to be kept.

    The first two terms make up the cruise rule: "thrust" along the heading, and "drag" against the
    velocity. The others are rules.
    """

    def __init__(
        self, draft: Draft, samples: Samples, keys: Keys, quick: bool, advance: Callable[[], None]
    ) -> None:
        self.draft, self.samples = draft, samples
        self.keys = dict(keys)
        self._first_keys, self._quick, self._advance = keys, quick, advance
        self.forces = Forces(samples)
        self.centre = np.zeros(3)
        self.columns = {"thrust": self.forces.heading, "drag": -self.forces.velocity}
        self.terms = list(self.columns)
        self.trust: Doubles | None = None
        self._restart()
        # Far more than chance would give, even to the best of many tries.
        self.least_gain = 10 + 3e-4 * len(self.regression.rows)

    def _restart(self) -> None:
        """Set up the regression afresh, for the present keys and trust."""
        survey, spacing = self.draft.survey, self.draft.scene(self.keys).cohesion.spacing
        self.shared = SharedForces(self.samples, survey.free, spacing)
        self.regression = Regression(self.shared, self.trust)
        for name in self.terms:
            self.regression.set(name, self.columns[name])

    def _solve(self, without: Sequence[str] = ()) -> Solution:
        return self.regression.solve([name for name in self.terms if name not in without])

    def evidence(self) -> float:
        """The social rules' gain in log-likelihood, for each sample."""
        return (self._solve(SOCIAL).loss - self._solve().loss) / len(self.regression.rows)

    def discount_outliers(self) -> None:
        self.trust = None
        self._restart()
        self.trust = self.regression.trust(self._solve())
        self._restart()

    def _loss(self, rule: str, keys: Keys, centre: Doubles | None = None) -> float:
        """The regression's loss, with one rule's force worked out under some other keys."""
        self._advance()
        scene = self.draft.scene(self.keys | keys)
        self.columns[rule] = self.forces.of(rule, scene, self.centre if centre is None else centre)
        self.regression.set(rule, self.columns[rule])
        terms = self.terms if rule in self.terms else [*self.terms, rule]
        return self.regression.solve(terms).loss

    def _keep_or_drop(self, rule: str, keys: Keys, centre: Doubles | None = None) -> None:
        """Keep a rule with these keys if it lowers the loss enough, and otherwise drop it."""
        self.terms = [name for name in self.terms if name != rule]
        gain = self._solve().loss - self._loss(rule, keys, centre)
        if gain > self.least_gain * (1 if centre is None else 3):
            self.terms.append(rule)
            self.keys |= self.draft.free(keys)
            if centre is not None:
                self.centre = centre
        elif centre is not None:
            self.keys |= {key: self._first_keys[key] for key in keys}
            self.centre = np.zeros(3)

    def improve(self, rule: str, thorough: bool) -> None:
        """Try every neighbourhood of a rule or, unless `thorough`, only sizes near its own."""
        table = getattr(self.draft.scene(self.keys), rule)
        if not table.enabled:
            return
        kind_key = f"{rule}.neighbourhood"
        polishing = not thorough and rule in self.terms
        kind_is_fixed = rule != "dodge" and (polishing or kind_key in self.draft.kept)
        scans = []
        for kind, (size_key, sizes) in self._options(rule).items():
            if kind_is_fixed and kind != table.neighbourhood:
                continue
            if polishing:
                sizes = self._near(size_key)
            scans.append(self._scan(rule, {kind_key: kind} if kind else {}, size_key, sizes))
        if not scans:
            return

        # The nearest few are slow to find, so they must do clearly better than a radius.
        gain = self._solve([rule]).loss - min(scan.loss for scan in scans)
        handicap = self.least_gain + 0.1 * gain

        def handicapped(scan: _Scan) -> float:
            return scan.loss + handicap if scan.size_key.endswith("nearest") else scan.loss

        _, keys, size_key, bounds = min(scans, key=handicapped)
        if not size_key.endswith("nearest"):
            tolerance = 0.03 if thorough else 0.008
            best = minimize_scalar(
                lambda x: self._loss(rule, keys | {size_key: np.exp(x)}),
                bounds=np.log(bounds),
                options={"xatol": 0.1 if self._quick else tolerance},
            )
            keys[size_key] = float(np.exp(best.x))
        self._keep_or_drop(rule, keys)

    def _options(self, rule: str) -> dict[str, tuple[str, list]]:
        """For each neighbourhood, the key of its size and the sizes to try first."""
        survey = self.draft.survey
        spacing, width = survey.spacing, 2 * survey.means.get("radius", 0)

        def sizes(key: str, low: float, high: float) -> tuple[str, list]:
            count = _QUICK_GRID if self._quick else _GRID
            return f"{rule}.{key}", np.geomspace(low, high, count).tolist()

        if rule == "dodge":
            return {"": sizes("radius", 0.3 * spacing, 2 * spacing)}
        if rule == "separation":
            near = sizes("radius", 0.7 * spacing, 5 * spacing)
            if f"{rule}.neighbourhood" in self.draft.kept:
                return {"radius": near, "tribe": near, "nearest": near}
            return {"radius": near}
        ranks = [k for k in (1, 2, 4, 7, 11, 16) if k < survey.counts.min() - 1] or [1]
        local = {
            "radius": sizes("radius", 1.3 * spacing, np.clip(width, 3 * spacing, 12 * spacing)),
            "nearest": (f"{rule}.nearest", ranks),
        }
        if self._quick and f"{rule}.neighbourhood" not in self.draft.kept:
            del local["nearest"]
        if rule == "alignment":  # With the whole tribe, it cannot be told from drag.
            return local
        widest = 1.5 * width / 2 / (survey.counts.mean() / 4) ** (1 / survey.free.sum())
        return local | {"tribe": sizes("spacing", 0.15 * widest, widest)}

    def _near(self, key: str) -> list:
        """Some sizes round a key's present value."""
        own = self.keys[key]
        if key.endswith("nearest"):
            return list(range(max(own - 2, 1), own + 3))
        return [own / 1.25, own, own * 1.25]

    def _scan(self, rule: str, keys: Keys, key: str, sizes: list) -> _Scan:
        losses = [self._loss(rule, keys | {key: size}) for size in sizes]
        at = int(np.argmin(losses))
        bounds = [sizes[max(at - 1, 0)], sizes[min(at + 1, len(sizes) - 1)]]
        return _Scan(losses[at], keys | {key: sizes[at]}, key, bounds)

    def improve_arena(self, tries: int) -> None:
        """Find the soft world's centre, its size and its margin."""
        scene, free = self.draft.scene(self.keys), self.draft.survey.free > 0
        if scene.world.edges != "soft" or not scene.boundary.enabled:
            return
        scale = scene.stage.size / 2
        position = self.samples.position[:: len(self.samples) // 5000 + 1]

        def arena(x: Doubles) -> tuple[Keys, Doubles]:
            """From the outer and inner radii, in reaches of the animals, and the centre."""
            centre = np.zeros(3)
            centre[free] = x[2:].clip(-0.5, 0.5) * scale
            # Nobody can be beyond the edge, and nothing is known of what lies beyond everybody.
            reach = np.quantile(np.linalg.norm(position - centre, axis=1), 0.998)
            radius = reach * np.clip(x[0], 1.02, 1.5)
            margin = np.clip(1 - x[1] * reach / radius, 0.05, 1)
            return {"world.size": float(2 * radius), "boundary.margin": float(margin)}, centre

        def loss(x: Doubles) -> float:
            return self._loss("boundary", *arena(x))

        reach = np.quantile(np.linalg.norm(position - self.centre, axis=1), 0.998)
        own = [
            scale / reach,
            (1 - scene.boundary.margin) * scale / reach,
            *self.centre[free] / scale,
        ]
        starts = [own]
        for inner in (0.1, 0.5, 0.7, 0.85):
            starts.append([1.15, inner, *np.zeros(free.sum())])
        first = min(np.array(starts), key=loss)
        simplex = first + 0.1 * np.eye(len(first) + 1, len(first))
        options = {"maxfev": tries, "initial_simplex": simplex, "xatol": 0.005, "fatol": 0.5}
        keys, centre = arena(minimize(loss, first, method="Nelder-Mead", options=options).x)
        self._keep_or_drop("boundary", keys, centre)

    def rules(self) -> list[str]:
        """The rules between animals that could act among these ones."""
        counts = self.draft.survey.counts
        rules = list(SOCIAL) if counts.max() > 1 else []
        if len(counts) > 1:
            rules.append("dodge")
        return rules

    def found_rules(self) -> list[str]:
        """The terms other than thrust and drag."""
        return self.terms[2:]

    def size_margin(self, rule: str) -> dict[str, float]:
        """How far a rule's size can move before the fit is clearly worse. It may be infinite."""
        kind = getattr(self.draft.scene(self.keys), rule).neighbourhood
        key, _ = self._options(rule)[kind]
        own = self.keys[key]
        step = max(round(own / 5), 1) if key.endswith("nearest") else own / 5
        low = self._loss(rule, {key: max(own - step, step)})
        high = self._loss(rule, {key: own + step})
        best = self._loss(rule, {key: own})
        rise = (low + high) / 2 - best
        return {key: step * np.sqrt(self.least_gain / rise) if rise > 0 else np.inf}
