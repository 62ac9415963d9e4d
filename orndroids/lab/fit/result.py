"""A fit's result: the scene, how far to believe each of its numbers, and how well it does."""

import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from orndroids.core.outputs import check_output, write_text
from orndroids.core.paths import relative_to
from orndroids.lab.fit import wording
from orndroids.lab.fit.draft import SOCIAL, Draft, Keys, applies, rounded, value_in
from orndroids.lab.fit.estimate import Regressed
from orndroids.scene import Scene

_REPORTED = (
    *("separation.weight", "separation.radius"),
    *("alignment.weight", "alignment.radius", "alignment.nearest"),
    *("cohesion.weight", "cohesion.radius", "cohesion.nearest", "cohesion.spacing"),
    *("cruise.weight", "cruise.speed", "boundary.weight"),
)
_SETTLED = 0.3  # The widest margin, as a share of the value, of a number that is settled.
_TOO_FAR = 2.25  # units of error, in a measure that does not match


@dataclass(repr=False)
class Fit:
    """`scene` is the fitted scene, and `report` has the figures. Printed, it is in words."""

    draft: Draft
    regressed: Regressed
    keys: Keys
    start_text: str | None
    interrupted: bool = False
    measures: dict[str, dict[str, float]] = field(default_factory=dict)
    errors: dict[str, float] = field(default_factory=dict)
    held_out: dict[str, float] = field(default_factory=dict)
    forecast: dict[str, float] | None = None

    @property
    def scene(self) -> Scene:
        tried = self.draft.scene(self.keys)
        return self.draft.scene({k: v for k, v in self.keys.items() if applies(tried, k)})

    @property
    def report(self) -> dict[str, Any]:
        """What `orndroids fit --json` prints."""
        survey, scene = self.draft.survey, self.scene
        times = survey.tracks.times
        missed = [name for name, error in self.errors.items() if abs(error) > _TOO_FAR]
        report = {
            "tracks": str(survey.tracks.path),
            "count": scene.numB,
            "plane": scene.world.plane,
            "edges": scene.world.edges,
            "size": scene.stage.size,
            "centre": self.regressed.centre.tolist(),
            "seen_seconds": float(times[survey.seen[-1]] - times[0]),
            "unseen_seconds": float(times[-1] - times[survey.seen[-1]]),
            "parameters": self._parameters(),
            "evidence": self.regressed.evidence,
            "measures": self.measures,
            "held_out": self.held_out,
            "forecast": self.forecast,
            "fits": not missed if self.errors else None,
            "missed": missed,
            "overruled": self._overruled(),
            "interrupted": self.interrupted,
        }
        return report | {"notes": wording.notes(report, self.draft.start)}

    def _overruled(self) -> list[str]:
        """The social rules that the refinement took far from what the regression found."""
        was, now = self.regressed.keys, self.keys
        sized = (key for key in _REPORTED if key.split(".")[0] in SOCIAL and key in was)
        moved = {
            key.split(".")[0] for key in sized if abs(now[key] - was[key]) > _SETTLED * was[key]
        }
        return [rule for rule in SOCIAL if rule in moved and self.regressed.evidence is not None]

    def _parameters(self) -> dict[str, dict[str, Any]]:
        scene, found = self.scene, {}
        for key in (key for key in _REPORTED if key not in self.draft.kept):
            if (value := value_in(scene, key)) is None:
                continue
            margin = self.regressed.margins.get(key)
            regressed = None if margin is None else self.regressed.keys[key]
            margin = margin if margin is not None and math.isfinite(margin) else None
            settled = margin is not None and max(margin, abs(value - regressed)) <= _SETTLED * value
            found[key] = {"value": value, "regressed": rounded(regressed)}
            found[key] |= {"margin": rounded(margin, 2), "settled": bool(settled and value)}
        return found

    def save(self, path: str | Path) -> None:
        """Write the scene, with comments."""
        check_output(path := Path(path), self.draft.survey.tracks.path)
        with relative_to(path.parent):
            write_text(path, wording.scene_text(self.scene, self.report, self.start_text))

    def __repr__(self) -> str:
        return wording.report_text(self.report)
