"""A fit's result: the scene, how far to believe each of its numbers, and how well it does."""

import math
import re
from dataclasses import dataclass, field
from pathlib import Path
from textwrap import fill
from typing import Any

from pydantic import BaseModel

from orndroids.base.outputs import check_output, write_text
from orndroids.base.paths import relative_to
from orndroids.lab.fit.draft import SOCIAL, Draft, Keys, applies, rounded, value_in
from orndroids.lab.fit.estimate import Regressed
from orndroids.lab.fit.survey import MATCHED
from orndroids.scene import Scene
from orndroids.scene.saving import THREE_RULES, edited_text, unit_of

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
        return report | {"notes": notes(report, self.draft.start)}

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

    def save(self, path: str | Path, force: bool = False) -> None:
        """Write the scene, with comments. Only with `force` does it replace one that is no fit."""
        path = Path(path)
        check_output(path, self.draft.survey.tracks.path, kind="fitted scene", force=force)
        with relative_to(path.parent):
            write_text(path, scene_text(self.scene, self.report, self.start_text))

    def __repr__(self) -> str:
        return report_text(self.report)


# A fit in words: its report, and the text of its scene.


Report = dict[str, Any]

_NAMES = {name: name for name in MATCHED} | {"nearest_neighbour_distance": "spacing"}
_COLUMNS = {"seen": "tracks, seen", "unseen": "unseen", "fitted": "fitted", "baseline": "baseline"}
_HEADING = "# Fitted to "


def notes(report: Report, start: Scene) -> list[str]:
    """Plain sentences on what to believe."""
    said, parameters, forecast = [], report["parameters"], report["forecast"]
    if report["interrupted"]:
        said.append("The fit was interrupted. This is the best scene so far, and it is untested.")
    elif report["fits"]:
        said.append("From a scatter, the scene's flock has the animals' group measures.")
    else:
        missed = _listed([_NAMES[name] for name in report["missed"]])
        said.append(
            f"The model does not fit: from a scatter, its flock misses the animals' {missed}."
        )
    if report["count"] < 2:
        said.append("One animal shows nothing of the social rules, so they are off.")
    elif start.motion.mover != "force":
        said.append("The regression needs the force mover, so only the measures were matched.")
    elif report["evidence"] is None:
        said.append("The tracks are too short for a regression, so the rules are a guess.")
    elif not any(parameters.get(f"{rule}.weight", {}).get("regressed") for rule in SOCIAL):
        said.append(
            "The accelerations show no social rule: the animals may be ignoring each other."
        )
    if overruled := report["overruled"]:
        said.append(
            f"The regression's rules did not give the animals' measures, so "
            f"{_listed(overruled)} had to change. The scene imitates the group, and need not show "
            "what one animal does."
        )
    if len(errors := report["held_out"]) == 2 and errors["baseline"] < max(
        1.2 * errors["fitted"], 1
    ):
        said.append("On the unseen time, the baseline with no social rules does about as well.")
    if not forecast and not report["interrupted"] and start.motion.mover == "force":
        said.append("Too little time was left out to test a forecast.")
    elif forecast and report["count"] > 1 and forecast["fitted"] > 0.99 * forecast["baseline"]:
        said.append("The scene forecasts an animal's next move no better than the baseline does.")
    if doubtful := [key for key, found in parameters.items() if not found["settled"]]:
        said.append(f"The data does not settle {_listed(doubtful)}. Other values may do as well.")
    if (
        start.steering
        or start.obstacles
        or start.brain
        or any(t.brain or t.steering for t in start.tribes)
    ):
        said.append("The regression leaves out the scene's steering, brains and obstacles.")
    return said


def report_text(report: Report) -> str:
    lines = [*_title(report), "", _row("", "fitted", "regression")]
    for key, found in report["parameters"].items():
        row = _row(key, _number(found["value"]), _regressed(found))
        lines.append(row + "   not settled" * (not found["settled"]))
    if measures := report["measures"]:
        lines += ["", _row("", *_COLUMNS.values())]
        for name in measures["seen"]:
            cells = (_number(measures.get(column, {}).get(name)) for column in _COLUMNS)
            lines.append(_row(_NAMES[name], *cells))
        if errors := report["held_out"]:
            lines.append(_row("error, unseen", "", "", *map(_number, errors.values())))
        lines.append(
            "The baseline has no social rules. An error of 1 is about 10% in each measure."
        )
    if forecast := report["forecast"]:
        lines += [
            "",
            _row("", *forecast),
            _row("forecast, unseen", *map(_number, forecast.values())),
        ]
        lines.append("That is the error in an animal's next acceleration, in units/s².")
    return "\n".join([*lines, "", *(fill(note, 88) for note in report["notes"])])


def scene_text(scene: Scene, report: Report, start_text: str | None) -> str:
    """The text of the scene that the fit started from, edited, or else a new one."""
    sentences = [*_title(report), "Lengths are in the tracks' units, and times in seconds."]
    heading = "\n".join(fill(s, 98) for s in (*sentences, *report["notes"]))
    heading = re.sub("(?m)^", "# ", heading) + "\n\n"
    if start_text is None:
        body = _tables(scene, report)
    else:
        body = re.sub(rf"\A{_HEADING}(.+\n)+\n", "", start_text)  # From an earlier fit.
    return heading + edited_text(body, "the fitted scene", scene)


def _tables(scene: Scene, report: Report) -> str:
    """Each plain key that the scene gives, with its meaning. Lists are left to be added."""
    import tomlkit

    def lines(table: BaseModel, prefix: str) -> str:
        text, values = "", table.model_dump(mode="json", exclude_unset=True)
        for name, info in type(table).model_fields.items():
            if isinstance(values.get(name), str | int | float) and info.description:
                comment = info.description.split(" Omitted")[0]
                comment += f" ({unit})" if (unit := unit_of(info)) else ""
                if found := report["parameters"].get(prefix + name):
                    comment += f" Regression: {_regressed(found)}." * bool(found["regressed"])
                    comment += " Not settled." * (not found["settled"])
                text += f"{tomlkit.dumps({name: values[name]}).strip():<26}# {comment}\n"
        return text

    text = lines(scene, "")
    for name, table in scene:
        if isinstance(table, BaseModel) and name in scene.model_fields_set and name != "brain":
            meaning = THREE_RULES.get(name) or str(table.__doc__).splitlines()[0]
            text += f"\n# {meaning}\n[{name}]\n{lines(table, name + '.')}"
    return text + "\n[[tribes]]\n" * len(scene.tribes)


def _title(report: Report) -> list[str]:
    name = "".join(c if c.isprintable() else " " for c in re.split(r"[\\/]", report["tracks"])[-1])
    space = "in 3D" if report["plane"] == "none" else "in a plane"
    seen, unseen = (_number(report[f"{part}_seconds"]) for part in ("seen", "unseen"))
    return [
        f"{_HEADING[2:]}{name}: {report['count']:,} at a time, {space}.",
        f"The fit saw the first {seen} s, and not the last {unseen} s.",
    ]


def _regressed(found: dict[str, Any]) -> str:
    margin = "" if found["margin"] is None else f" ± {found['margin']:g}"
    return _number(found["regressed"]) + margin


def _row(label: str, *cells: str) -> str:
    return f"{label:<19}" + "".join(f"{cell:>14}" for cell in cells)


def _number(value: float | None) -> str:
    return "-" if value is None else f"{value:.0f}" if value >= 1000 else f"{value:.3g}"


def _listed(words: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))
