"""From the regression's weights to a scene's keys, and how well the accelerations settle each."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from scipy.optimize import least_squares
from scipy.sparse import csr_array, hstack

from orndroids.base.frame import Integers
from orndroids.base.orientation import unit
from orndroids.lab.fit.draft import SOCIAL, SOCIAL_WEIGHTS, Draft, Keys
from orndroids.lab.fit.regression import FEWEST_ROWS, TRANSVERSE, Forces, Regression
from orndroids.lab.fit.search import RuleSearch
from orndroids.lab.measures import Doubles
from orndroids.lab.motion import Samples

_CLEAR_EVIDENCE = 0.1  # With less, the radii are too vague to be worth polishing.
_PARTS = 4  # of the time, each left out in turn to see how the weights vary
_STUDENT = 3.18  # standard errors in a 95% margin, for that many
_BIAS = 0.08  # Averaging frames blurs the forces, which lowers a weight by up to this share.
_NOW = " now"  # Marks a force that is worked out with the present velocity, not the last step's.
_FEWEST_PUSHES = 20  # from which a steady pull can be recognised
_STEADY = 0.3  # A steady pull's strength varies by less than this share.
_STRETCH = 110  # Steps over which a current is near enough to a parabola in time.


@dataclass
class Regressed:
    """What the regression found."""

    keys: Keys
    baseline: Keys  # The same with no social rules.
    margins: dict[str, float] = field(default_factory=dict)  # For each key that the data bears on.
    evidence: float | None = None  # The social rules' gain in log-likelihood, for each sample.
    centre: Doubles = field(default_factory=lambda: np.zeros(3))  # of the arena

    def drop_unproven_wall(self) -> None:
        """Open a soft world, unless its boundary's weight is beyond its margin."""
        weight = "boundary.weight"
        is_proven = self.margins.get(weight, math.inf) < self.keys[weight]
        if self.keys["world.edges"] == "soft" and not is_proven:
            self.keys["world.edges"] = self.baseline["world.edges"] = "open"


def regress(
    draft: Draft, samples: Samples, effort: float, advance: Callable[[], None]
) -> Regressed:
    """Fit the rules to the accelerations. With too few, or with no force mover, give a guess."""
    guess = draft.first_guess(samples)
    social_off = draft.social_off
    if draft.scene(guess).motion.mover != "force":
        guess = {key: value for key, value in guess.items() if key.split(".")[0] not in SOCIAL}
        guess["motion.max_speed"] = draft.survey.speed
        return Regressed(guess, guess | social_off)
    if samples.history(0).size < FEWEST_ROWS:
        return Regressed(guess | social_off, guess | social_off)

    quick = effort < 0.5
    search = RuleSearch(draft, samples, guess | dict.fromkeys(SOCIAL_WEIGHTS, 0.0), quick, advance)
    tries = round(np.clip(60 * effort, 10, 100))
    search.discount_outliers()
    search.improve_arena(tries)
    baseline = _Weights(search).keys()
    passes = [True] if quick else [True, True, False]
    for thorough in passes:
        if not thorough and search.evidence() < _CLEAR_EVIDENCE:
            break
        for rule in search.rules():
            search.improve(rule, thorough)
        if not quick:
            search.improve_arena(tries)
            search.discount_outliers()
    evidence = search.evidence()

    weights = _Weights(search)
    if "alignment" in search.terms and weights.tribe_alignment() > weights.found["alignment"]:
        search.terms.remove("alignment")
        weights = _Weights(search)
    keys, margins = weights.keys(), weights.margins()
    for rule in search.terms:
        if rule in SOCIAL:
            margins |= search.size_margin(rule)
    return Regressed(keys, baseline | social_off, margins, evidence, search.centre)


class _Weights:
    """The search's terms, weighed once more with the velocities that the engine would have used."""

    def __init__(self, search: RuleSearch) -> None:
        self.search, self.samples, self.draft = search, search.samples, search.draft
        self.scene = search.draft.scene(search.keys)
        # The engine's velocity is half a tick behind its position.
        lead = max(0.5 - 0.5 / (self.scene.tick_rate * self.samples.interval), 0)
        self.forces = Forces(self.samples, lead)
        self.columns = {"thrust": self.forces.heading, "drag": -self.forces.velocity}
        for rule in search.found_rules():
            self.columns[rule] = self.forces.of(rule, self.scene, search.centre)
        self._weigh(np.ones(len(self.samples), bool))

    def _weigh(self, used: np.ndarray) -> None:
        """Set `found` and `residual` from the samples that are `used`."""
        search, terms = self.search, self.search.terms
        regression = Regression(search.shared, search.trust * used)
        for name in terms:
            regression.set(name, search.columns[name])
            regression.set(name + _NOW, self.columns[name])
        solved = regression.solve([name + _NOW for name in terms], terms).weights
        self.found = {name: solved[name + _NOW] for name in terms}
        self.residual = self.samples.acceleration - sum(
            self.found[name] * self.columns[name] for name in terms
        )
        self.used = used

    def tribe_alignment(self) -> float:
        """The weight of alignment with the whole tribe, which looks like drag and a shared push."""
        scene, survey, shared = self.scene, self.draft.survey, self.search.shared
        rule, kept = scene.alignment, self.draft.kept
        # In a tribe with no order, chance alone would pass for alignment.
        order = survey.means.get("polarization", 0) - 0.5 / math.sqrt(survey.counts.min())
        local = "alignment.neighbourhood" in kept and rule.neighbourhood != "tribe"
        if order < 0.5 or local or not rule.enabled:
            return 0.0
        drag = self.found["drag"]
        if not scene.cruise.enabled:
            return drag
        if "cruise.weight" in kept:
            return max(drag - scene.cruise.weight, 0)
        if "cruise.speed" in kept and scene.cruise.speed:
            return max(drag - self.found["thrust"] / scene.cruise.speed, 0)
        velocity = self.samples.group_means(self.forces.velocity)
        push = shared.pushes(self.residual)
        used = shared.known & ~shared.flat_out & self.used
        return _part_along(self.samples, push, velocity, used, drag, self.found["thrust"])

    def _rule_keys(self) -> Keys:
        """The rules' weights, with thrust and drag turned into the cruise rule."""
        found, speed = self.found, self.draft.survey.speed
        keys = {f"{name}.weight": found[name] for name in self.search.found_rules()}
        drag = found["drag"]
        if "alignment" not in found and (weight := self.tribe_alignment()):
            keys |= {"alignment.weight": weight}
            drag -= weight
        cruise = float(np.clip(found["thrust"] / max(drag, 1e-30), 0.6 * speed, 1.25 * speed))
        weight = max(found["thrust"] / cruise, 0.05 * speed / self.draft.survey.spacing)
        return keys | {"cruise.speed": cruise, "cruise.weight": weight}

    def keys(self) -> Keys:
        keys = self.search.keys | self._rule_keys()
        if "alignment" not in self.found and keys["alignment.weight"]:
            keys["alignment.neighbourhood"] = "tribe"
        return keys | self._wander_and_roving(keys)

    def margins(self) -> dict[str, float]:
        """Half the width of each weight's 95% range, by the jackknife."""
        whole, step = self._rule_keys(), self.samples.step
        edges = np.quantile(step[self.search.regression.rows], np.linspace(0, 1, _PARTS + 1))
        if len(set(edges)) <= _PARTS:  # Too short a time to divide, so divide the animals.
            part = self.samples.id % _PARTS
        else:
            part = np.searchsorted(edges[1:-1], step)
        parts = []
        for left_out in range(_PARTS):
            self._weigh(part != left_out)
            parts.append(self._rule_keys())
        margins = {}
        for key, value in whole.items():
            spread = np.std([keys.get(key, 0) for keys in parts])
            if spread or not value:  # One that never moves was held at a limit.
                chance = _STUDENT * math.sqrt(_PARTS - 1) * spread
                margins[key] = math.hypot(chance, _BIAS * value)
        return margins

    def _wander_and_roving(self, keys: Keys) -> Keys:
        """Wander as strong as each animal's own residual, and roving as the shared residual."""
        samples, shared, survey = self.samples, self.search.shared, self.draft.survey
        rows = samples.history(3)
        if not rows.size:
            return {}
        own = shared.removed(self.residual)
        own -= shared.heading * (own * shared.heading).sum(axis=1, keepdims=True)
        lagged = [np.mean((own[rows[0]] * own[back]).sum(axis=1)) for back in rows]
        # Over these lags, the second differences of noise cancel.
        variance = max(lagged[0] + 2 * lagged[1] + 2 * lagged[2], 1e-300) / 5
        fading = -math.log(np.clip(lagged[3] / variance, 0.2, 0.8)) / (3 * samples.interval)
        found = {"wander.weight": 2 * math.sqrt(variance)}
        found["wander.jitter"] = min(math.degrees(math.sqrt(fading)), 3600)

        push = shared.pushes(self.residual)
        if "alignment" not in self.found:
            push -= keys["alignment.weight"] * samples.group_means(self.forces.velocity)
        now, earlier = push[samples.group[rows[0]]], push[samples.group[rows[3]]]
        lasting = np.mean((now * earlier).sum(axis=1))
        if lasting > variance * (0.25 + 4 / survey.counts.min()) and survey.counts.min() > 1:
            radius = self.scene.stage.size / 2
            # The engine lengthens the interval by the root of the world's radius.
            interval = 1.3 * radius / survey.speed / math.sqrt(radius / 18)
            found |= {"roving.enabled": True, "roving.weight": math.sqrt(lasting)}
            found["roving.interval"] = float(np.clip(interval, 0.01, 1e6))
        return found


# Telling alignment with the whole tribe from a pull toward a goal. Both push all of it alike.


def _part_along(
    samples: Samples, push: Doubles, velocity: Doubles, used: np.ndarray, most: float, thrust: float
) -> float:
    """How much of the tribes' (groups, 3) pushes is a multiple of their velocities, up to `most`.

    The rest is taken to turn a tribe, and on the whole neither to speed nor to slow it. But a pull
    toward a goal does speed it, and is known by its steady strength: if a multiple leaves such a
    pull, and it is not slight beside `thrust`, that multiple is the better answer.
    """
    weight = np.bincount(samples.group, used)
    squares = max(weight @ (velocity**2).sum(axis=1), 1e-300)
    plain = float(np.clip(weight @ (push * velocity).sum(axis=1) / squares, 0, most))
    # Early on, tribes may still be pushing each other apart.
    rows = np.flatnonzero(weight > 0.3 * weight.max())
    rows = rows[len(rows) // 4 :]
    if len(rows) < _FEWEST_PUSHES:
        return plain
    push, velocity = push[rows], velocity[rows]
    pull = np.median(np.linalg.norm(push - plain * velocity, axis=1))
    if pull <= 0.2 * thrust:
        return plain
    reach = 0.75 * pull / np.sqrt(squares / weight.sum())
    flat = ~velocity.any(axis=0)
    if flat.any():  # A wave across the plane pushes all of it alike.
        first = np.unique(samples.group, return_index=True)[1][rows]
        curves = _parabolas(samples.step[first], samples.tribe[first])
        left = (push - (plain - reach / 2) * velocity) / pull
        way = TRANSVERSE[flat.argmax()]
        push = push - pull * _current(left, velocity * (reach / pull), curves, way)
    multiples = np.linspace(plain - reach, plain + reach, 201).clip(0, most)
    lengths = np.linalg.norm(push - multiples[:, None, None] * velocity, axis=2)
    usual = np.median(lengths, axis=1)
    spreads = np.abs(lengths - usual[:, None]).mean(axis=1)
    best = spreads.argmin()
    return float(multiples[best]) if spreads[best] < _STEADY * usual[best] else plain


def _parabolas(step: Integers, tribe: Integers) -> csr_array:
    """(n, terms) 1, t and t² for each tribe in each stretch of time."""
    stretches = max(round(np.ptp(step) / _STRETCH), 1)
    stretch, time = np.divmod((step - step.min()) * stretches / (np.ptp(step) + 1), 1)
    piece = np.unique(tribe * stretches + stretch, return_inverse=True)[1]
    values = np.polynomial.legendre.legvander(2 * time - 1, 2).ravel()
    columns = (3 * piece[:, None] + np.arange(3)).ravel()
    return csr_array((values, columns, np.arange(0, len(values) + 1, 3)))


def _current(push: Doubles, velocity: Doubles, curves: csr_array, way: np.ndarray) -> Doubles:
    """(n, 3) the sum of `curves` along `way` that best leaves a pull of steady strength, near 1.

    The unknowns `x` are the multiple of the velocity, the strength less 1, and the curves' weights.
    """

    def current(x: Doubles) -> Doubles:
        return np.outer(curves @ x[2:], way)

    def pull(x: Doubles) -> Doubles:
        return push - x[0] * velocity - current(x)

    def misfit(x: Doubles) -> Doubles:
        return np.linalg.norm(pull(x), axis=1) - 1 - x[1]

    def jacobian(x: Doubles) -> csr_array:
        toward = unit(pull(x))
        shared = np.column_stack([(toward * velocity).sum(axis=1), np.ones(len(push))])
        return -hstack([csr_array(shared), curves * (toward @ way)[:, None]], format="csr")

    start = np.zeros(2 + curves.shape[1])
    return current(least_squares(misfit, start, jacobian, loss="soft_l1", f_scale=0.1).x)
