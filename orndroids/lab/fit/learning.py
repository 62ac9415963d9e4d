"""Learning the `curves` behaviour: a ridge regression of each animal's next change of velocity.

Speeding and turning are regressed apart, in the animal's own frame. The strength of the ridge and
the curves' margins come from leaving out each of ten blocks of time in turn.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.spatial import ConvexHull, QhullError

from orndroids.base.frame import Floats, Integers
from orndroids.lab.fit.survey import significant
from orndroids.lab.measures import Doubles
from orndroids.lab.motion import Samples
from orndroids.steering.curves import (
    BELL,
    LAGS,
    OF_NEIGHBOURS,
    PARTS,
    SOCIAL_CURVES,
    Outline,
    Situation,
    cues,
)

Gains = dict[str, float]  # "pace", the noise's "sharpness", or one of those below. Omitted: 1.

# Each of these gains multiplies the values of one sign in some curves.
_SCALED = {
    "repulsion": (-1, ["toward"]),
    "attraction": (1, ["toward", "to_tribe"]),
    "homing": (1, ["to_centre"]),
    "matching": (1, ["match", "match_tribe"]),
}
_OWN = "pace", "memory"
_NEAREST = 8  # More forecast a little better, but their flock tends to slosh and not to mill.
_BLOCKS = 10
_STUDENT = 2.26  # standard errors in a 95% margin, for that many
_RIDGES = np.geomspace(1e-4, 10, 11)
_SPACINGS = 0.3, 0.6, 1, 1.5, 2.5, 4, 8  # Where the curves of neighbours have their points.
_SPEED_QUANTILES = 0.005, 0.05, 0.2, 0.4, 0.6, 0.8, 0.95, 0.995
_NOISE_BINS = 8
_SAME_OUTLINE = 0.8  # The least intersection over union of the early and the late outline.
_RIM = 0.1  # The outer share of an outline's area or volume.


def _find_outline(samples: Samples, free: Floats) -> Doubles | None:
    """(corners, 3) the convex wall round the animals, if their tracks show one."""
    points = samples.position[:, free > 0]
    is_early = samples.step < np.median(samples.step)
    # The furthest points in a few directions are corners enough.
    ways = np.random.default_rng(0).normal(size=(96, points.shape[1]))
    corners = samples.position[[(points @ way).argmax() for way in ways]] * free
    cells = np.round(corners * 30 / np.ptp(points, axis=0).max())
    corners = corners[np.unique(cells, axis=0, return_index=True)[1]]
    corners = corners[np.argsort(np.arctan2(corners[:, 1] + corners[:, 2], corners[:, 0]))]
    try:
        outline, whole = Outline(corners, free), ConvexHull(points).volume
        early, late = (ConvexHull(points[half]).volume for half in (is_early, ~is_early))
    except (QhullError, ValueError):  # They are too few, or in a line.
        return None
    if samples.stage.edges == "wrap" or (early + late - whole) / whole < _SAME_OUTLINE:
        return None
    # A swarm thins out toward its edge, and at the edge of a camera's view the tracks end.
    gap, inward = outline.nearest(samples.position)
    depth = outline.nearest(corners.mean(axis=0, keepdims=True))[0]
    at_rim = gap < _RIM * depth / free.sum()
    crossing = gap + samples.interval * (samples.before * inward).sum(axis=1) < 0
    lost = np.isnan(samples.after[:, 0]) & (samples.step < samples.step.max())
    if at_rim.mean() < _RIM / 4 or lost[crossing].sum() > crossing.sum() / 2:
        return None
    return corners


class Learned(NamedTuple):
    """Some curves, as the weights of a design's columns."""

    weights: Doubles  # (2, columns) for speeding and for turning
    margins: Doubles  # (2, columns) at 95%
    error: Doubles  # (2,) mean squares on the blocks that were left out


class Learner:
    """Chooses which curves suit some samples and where their points are, and learns them."""

    def __init__(self, samples: Samples, free: Floats, spacing: float, social: bool) -> None:
        """The `baseline` has no social curves. Without `social`, nor do the `curves`."""
        self.samples, self.free, self.corners = samples, free, _find_outline(samples, free)
        self.centre = np.median(samples.position, axis=0) * free
        history = usable_rows(samples)
        self._rows, now = history[0], self._situation(samples, history)
        self.points = self._choose_points(now, spacing)
        self.names = np.array([name for name, at in self.points.items() for _ in at])
        self._table = self._tabulate(samples, self._rows, now)
        self.baseline = self._learn(~np.isin(self.names, SOCIAL_CURVES))
        self.curves = self._learn(np.ones(len(self.names))) if social else self.baseline

    def _situation(self, samples: Samples, history: Integers) -> Situation:
        rows, velocity = history[0], samples.before
        position = samples.position[rows]
        others, offsets = (found[rows] for found in samples.nearest(_NEAREST))
        owner, rank = np.nonzero(others >= 0)
        theirs = velocity[others[owner, rank]]
        theirs = np.where(np.isnan(theirs), velocity[rows][owner], theirs)  # It has just appeared.
        group = samples.group[rows]
        to_tribe = samples.group_means(samples.position)[group] - position
        return Situation(
            position,
            velocity[rows],
            samples.axes[rows, 0],
            samples.acceleration[history[1:].T],
            self.centre - position,
            None if self.corners is None else Outline(self.corners, self.free),
            (to_tribe, samples.group_means(velocity)[group]),
            (owner, offsets[owner, rank], theirs),
        )

    def _choose_points(self, now: Situation, spacing: float) -> dict[str, Doubles]:
        """Each curve's points. An open group gets fewer curves, since it breaks up under more."""

        def spread(vectors: Doubles, quantiles: Any) -> Doubles:
            return np.quantile(np.linalg.norm(vectors, axis=1), quantiles)

        points = {"pace": spread(now.velocity, _SPEED_QUANTILES), "memory": np.arange(LAGS) + 1.0}
        distances = spacing * np.array(_SPACINGS)
        if now.outline:
            # A wall that reached further would take over the turning that neighbours cause.
            gaps = np.quantile(now.outline.nearest(now.position)[0], [0.03, 0.1, 0.25, 0.5])
            walls = "wall", "wall_nearing", "wall_leaving"
            points |= dict.fromkeys(walls, np.append(0.0, gaps))
            points |= dict.fromkeys(OF_NEIGHBOURS, distances)
        else:
            points |= {"toward": distances, "match": np.zeros(1)}
        if now.tribe and not now.outline and self.samples.stage.edges != "wrap":
            outward = spread(now.tribe[0], [0.5, 0.95])
            points |= {"to_tribe": np.r_[0, outward], "match_tribe": np.zeros(1)}
            early, late = (part.mean(axis=0) for part in np.array_split(now.position, 2))
            stays = np.linalg.norm(late - early) < spread(now.to_centre, 0.5) / 2
            if stays:
                points["to_centre"] = np.r_[0, spread(now.to_centre, [0.25, 0.5, 0.75, 0.95])]
        return {name: np.unique([significant(x) for x in at]) for name, at in points.items()}

    def _tabulate(self, samples: Samples, rows: Integers, now: Situation) -> Doubles:
        """(rows, axes, columns + 1) the force of each point of each curve, and last the truth.

        The first axis is ahead, and the others are across.
        """
        axes = samples.axes[rows, : int(self.free.sum())]
        design = np.zeros((*axes.shape[:2], len(self.names)))
        for name, owner, at, vectors in cues(now):
            if name not in self.points:
                continue
            count = len(self.points[name])
            place = np.interp(at, self.points[name], np.arange(count))
            below, above = (owner * count + f(place).astype(int) for f in (np.floor, np.ceil))
            for axis in range(axes.shape[1]):
                part = np.einsum("ij,ij->i", vectors, axes[owner, axis])
                sums = np.bincount(below, part * (1 - place % 1), len(rows) * count)
                sums += np.bincount(above, part * (place % 1), len(rows) * count)
                design[:, axis, self.names == name] = sums.reshape(-1, count)
        # Some curves are 0 at one end: at the very point of a pull, or at a great distance.
        for name in self.points:
            columns = np.flatnonzero(self.names == name)
            if name.startswith("to_"):
                design[..., columns[0]] = 0
            elif now.outline and name not in _OWN:
                design[..., columns[-1]] = 0
        design[:, 1:, np.isin(self.names, ("pace", "crowding"))] = 0
        return np.dstack([design, np.einsum("sij,sj->si", axes, samples.acceleration[rows])])

    def _learn(self, used: np.ndarray) -> Learned:
        """The columns that are `used`, with the ridge that best forecasts the blocks left out."""
        count, found = len(self._rows), []
        for table in self._table[:, :1], self._table[:, 1:]:
            blocks = np.array_split(table.reshape(-1, table.shape[2]) * np.r_[used, 1], _BLOCKS)
            found.append(_ridge(np.array([rows.T @ rows for rows in blocks]) / count, self.names))
        return Learned(*map(np.array, zip(*found, strict=True)))

    def gain_names(self, learned: Learned) -> list[str]:
        """The gains that would change some curves. A wall keeps a flock together without them."""
        names = list(_SCALED) if self.corners is None else ["repulsion"]
        return ["pace", *(name for name in names if self._scaled_by(name, learned).any())]

    def _scaled_by(self, gain: str, learned: Learned) -> np.ndarray:
        sign, curves = _SCALED[gain]
        return np.isin(self.names, curves) & (sign * learned.weights > 0)

    def scaled(self, learned: Learned, gains: Gains) -> Learned:
        """Some curves, multiplied by gains. That of `pace` stretches it over other speeds."""
        weights = learned.weights.copy()
        for name in _SCALED:
            weights[self._scaled_by(name, learned)] *= gains.get(name, 1)
        at, pace = self.points["pace"], self.names == "pace"
        weights[0, pace] = np.interp(at / gains.get("pace", 1), at, weights[0, pace])
        return learned._replace(weights=weights)

    def errors(self, samples: Samples, *learned: Learned) -> list[Doubles]:
        """For each set of curves, its (rows, axes) errors in the `usable_rows` of some samples."""
        history = usable_rows(samples)
        table = self._tabulate(samples, history[0], self._situation(samples, history))
        return [_residuals(table, each) for each in learned]

    def keys(self, learned: Learned, gains: Gains) -> dict[str, Any]:
        """The table of a `curves` behaviour."""
        weights = self.scaled(learned, gains).weights
        keys: dict[str, Any] = {"kind": "curves", "interval": significant(self.samples.interval, 6)}
        if weights[:, np.isin(self.names, SOCIAL_CURVES)].any():
            keys |= {"nearest": _NEAREST, "social": 1.0}
        for name, at in self.points.items():
            if (values := weights[:, self.names == name]).any():
                keys[name] = _curve(at, *values)
        if "to_centre" in keys:
            keys["centre"] = [significant(x, 4) for x in self.centre]
        if self.corners is not None:
            keys["outline"] = [[significant(x, 4) for x in corner] for corner in self.corners]
        return keys | self._noise(_residuals(self._table, learned), gains.get("sharpness", 1))

    def _noise(self, left: Doubles, sharpness: float) -> dict[str, Any]:
        """What the curves leave over: its size in some bins of speed, and its shape.

        Animals that glide between bursts hardly turn for most of the time, but curves always act.
        So the shape in turning is raised to the power of `sharpness`.
        """
        speed = np.linalg.norm(self.samples.before[self._rows], axis=1)
        bins = np.array_split(np.argsort(speed), np.clip(len(speed) // 100, 1, _NOISE_BINS))
        at, first = np.unique([significant(np.median(speed[b])) for b in bins], return_index=True)
        sizes, shapes = [], []
        for part in (left[:, 0], np.linalg.norm(left[:, 1:], axis=1)):
            sizes.append([np.sqrt(np.mean(part[bins[b]] ** 2)) for b in first])
            shapes.append(part / np.interp(speed, at, sizes[-1]).clip(1e-30))
        shapes[1] **= sharpness
        shapes[1] /= np.sqrt(np.mean(shapes[1] ** 2)) or 1
        shape = _curve(BELL.at, *np.quantile(shapes, BELL.at, axis=1).T)
        return {"noise": _curve(at, *sizes), "noise_shape": shape}


def usable_rows(samples: Samples) -> Integers:
    """(LAGS + 1, n) samples that have a heading, with their earlier rows below."""
    return samples.headed_history(LAGS)


def _residuals(table: Doubles, learned: Learned) -> Doubles:
    """(rows, axes) the accelerations that some curves do not account for."""
    weights = learned.weights[[0, 1, 1][: table.shape[1]]]
    return table[..., -1] - np.einsum("sac,ac->sa", table[..., :-1], weights)


def _ridge(products: Doubles, names: np.ndarray) -> tuple[Doubles, Doubles, float]:
    """Weights, margins and error, from each block's products of the table's columns."""
    whole = products.sum(axis=0)
    # The penalty is mostly on a curve's slopes, so that a point with little data follows the next.
    squares = np.diag(whole)[:-1]
    scale = np.array([squares[names == name].mean() or 1.0 for name in names])
    scale[np.isin(names, _OWN)] /= 100
    slopes = np.diff(np.diag(np.sqrt(scale) * (squares > 0)), axis=0)[names[1:] == names[:-1]]
    penalty = slopes.T @ slopes + np.diag(scale) / 10

    def solve(sums: Doubles, ridge: float) -> Doubles:
        return np.linalg.solve(sums[..., :-1, :-1] + ridge * penalty, sums[..., :-1, -1:])[..., 0]

    def error(ridge: float) -> float:
        signed = np.c_[solve(whole - products, ridge), -np.ones(len(products))]
        return float(np.einsum("bi,bij,bj", signed, products, signed))

    best = min(_RIDGES, key=error)
    spread = solve(whole - products, best).std(axis=0)
    return solve(whole, best), _STUDENT * np.sqrt(_BLOCKS - 1) * spread, error(best)


def _curve(*lists: Any) -> dict[str, list[float]]:
    """A curve's table, without a part that is all zeros."""
    rounded = [[significant(x, 4 if at == 0 else 3) for x in row] for at, row in enumerate(lists)]
    parts = {part: values for part, values in zip(PARTS, rounded[1:], strict=True) if any(values)}
    return {"at": rounded[0], **parts}
