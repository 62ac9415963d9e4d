"""A fit's result: the scene and its report, as values, as text and as a commented TOML file."""

import math
import re
from dataclasses import dataclass, field
from pathlib import Path
from textwrap import fill
from typing import Any

import tomlkit
from pydantic import BaseModel

from orndroids.base.outputs import check_output, write_text
from orndroids.base.paths import relative_to
from orndroids.lab.fit.draft import SOCIAL, Draft, Keys, applies, significant, value_in
from orndroids.lab.fit.estimate import Regressed
from orndroids.lab.fit.survey import MATCHED
from orndroids.scene import Scene
from orndroids.scene.saving import THREE_RULES, edited_text, unit_of

Report = dict[str, Any]

_REPORTED = (
    "separation.weight",
    "separation.radius",
    "alignment.weight",
    "alignment.radius",
    "alignment.nearest",
    "cohesion.weight",
    "cohesion.radius",
    "cohesion.nearest",
    "cohesion.spacing",
    "cruise.weight",
    "cruise.speed",
    "boundary.weight",
)
_SETTLED = 0.3  # The widest margin, as a share of the value, of a number that is settled.
_TOO_FAR = 2.25  # units of error, in a measure that does not match
_NAMES = {name: name for name in MATCHED} | {"nearest_neighbour_distance": "spacing"}
_COLUMNS = {"seen": "tracks, seen", "unseen": "unseen", "fitted": "fitted", "baseline": "baseline"}
_HEADING = "Fitted to "


@dataclass(repr=False)
class Fit:
    """What `fit` found. It prints as a report in words.

    Use `scene`, `report` and `save`. The fields are the fit's working state.

    Examples
    --------
    >>> result = fit("fish.csv")  # doctest: +SKIP
    >>> print(result)  # doctest: +SKIP
    """

    draft: Draft
    regressed: Regressed
    keys: Keys
    start_text: str | None  # of the TOML file that the fit started from
    interrupted: bool = False
    measures: dict[str, dict[str, float]] = field(default_factory=dict)
    errors: dict[str, float] = field(default_factory=dict)  # of the scene's flock, by measure
    held_out: dict[str, float] = field(default_factory=dict)
    forecast: dict[str, float] | None = None

    @property
    def scene(self) -> Scene:
        """The fitted scene. Its lengths are in the tracks' units, and its times in seconds.

        Examples
        --------
        >>> sim = Simulation(fit("fish.csv").scene)  # doctest: +SKIP
        """
        tried = self.draft.scene(self.keys)
        in_force = {key: value for key, value in self.keys.items() if applies(tried, key)}
        return self.draft.scene(in_force)

    @property
    def report(self) -> dict[str, Any]:
        """The figures, in plain values, as `orndroids fit --json` prints them.

        Among its keys are:

        - "fits": whether the scene's flock has the animals' measures, or None if it is untested.
        - "parameters": by dotted key, the `value`, the `regressed` value and its 95% `margin`,
          and whether the data has `settled` it.
        - "measures": the group measures of the tracks, seen and unseen, of the fitted scene, and
          of a baseline with no social rules.
        - "held_out": both scenes' errors on the unseen time. 1 is about 10% in each measure.
        - "forecast": the errors in an animal's next acceleration, in units/s².
        - "notes": sentences on what to believe.

        Examples
        --------
        >>> fit("fish.csv").report["parameters"]["cohesion.weight"]["value"]  # doctest: +SKIP
        """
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
        return report | {"notes": _notes(report, self.draft.start)}

    def _overruled(self) -> list[str]:
        """The social rules that the refinement took far from what the regression found."""
        if self.regressed.evidence is None:
            return []
        was, now = self.regressed.keys, self.keys
        moved = set()
        for key in _REPORTED:
            rule, _ = key.split(".")
            if rule in SOCIAL and key in was and abs(now[key] - was[key]) > _SETTLED * was[key]:
                moved.add(rule)
        return [rule for rule in SOCIAL if rule in moved]

    def _parameters(self) -> dict[str, dict[str, Any]]:
        scene = self.scene
        parameters = {}
        for key in _REPORTED:
            value = value_in(scene, key)
            if key in self.draft.kept or value is None:
                continue
            regressed, margin, settled = None, None, False
            if key in self.regressed.margins:
                regressed = self.regressed.keys[key]
                if math.isfinite(self.regressed.margins[key]):
                    margin = self.regressed.margins[key]
                    doubt = max(margin, abs(value - regressed))
                    settled = bool(value != 0 and doubt <= _SETTLED * value)
            parameters[key] = {
                "value": value,
                "regressed": significant(regressed),
                "margin": significant(margin, 2),
                "settled": settled,
            }
        return parameters

    def save(self, path: str | Path, force: bool = False) -> None:
        """Write the scene as a TOML file, with the report's notes as comments.

        Parameters
        ----------
        path
            The file to write. An earlier fit of that name is replaced.
        force
            Replace the file even if it is not a fit.

        Examples
        --------
        >>> fit("fish.csv").save("fish.toml")  # doctest: +SKIP
        """
        path = Path(path)
        check_output(path, self.draft.survey.tracks.path, kind="fitted scene", force=force)
        with relative_to(path.parent):
            write_text(path, _scene_file(self.scene, self.report, self.start_text))

    def __repr__(self) -> str:
        return _report_text(self.report)


def _notes(report: Report, start: Scene) -> list[str]:
    """Plain sentences on what to believe."""
    parameters, forecast = report["parameters"], report["forecast"]
    notes = []
    if report["interrupted"]:
        notes.append("The fit was interrupted. This is the best scene so far, and it is untested.")
    elif report["fits"]:
        notes.append("From a scatter, the scene's flock has the animals' group measures.")
    else:
        missed = _listed([_NAMES[name] for name in report["missed"]])
        notes.append(
            f"The model does not fit: from a scatter, its flock misses the animals' {missed}."
        )
    if report["count"] < 2:
        notes.append("One animal shows nothing of the social rules, so they are off.")
    elif start.motion.mover != "force":
        notes.append("The regression needs the force mover, so only the measures were matched.")
    elif report["evidence"] is None:
        notes.append("The tracks are too short for a regression, so the rules are a guess.")
    elif not any(parameters.get(f"{rule}.weight", {}).get("regressed") for rule in SOCIAL):
        notes.append(
            "The accelerations show no social rule: the animals may be ignoring each other."
        )
    if overruled := report["overruled"]:
        notes.append(
            f"The regression's rules did not give the animals' measures, so "
            f"{_listed(overruled)} had to change. The scene imitates the group, and need not show "
            "what one animal does."
        )
    errors = report["held_out"]
    if len(errors) == 2 and errors["baseline"] < max(1.2 * errors["fitted"], 1):
        notes.append("On the unseen time, the baseline with no social rules does about as well.")
    if not forecast and not report["interrupted"] and start.motion.mover == "force":
        notes.append("Too little time was left out to test a forecast.")
    elif forecast and report["count"] > 1 and forecast["fitted"] > 0.99 * forecast["baseline"]:
        notes.append("The scene forecasts an animal's next move no better than the baseline does.")
    if doubtful := [key for key, found in parameters.items() if not found["settled"]]:
        notes.append(f"The data does not settle {_listed(doubtful)}. Other values may do as well.")
    tribes_steer = any(tribe.brain or tribe.steering for tribe in start.tribes)
    if start.steering or start.obstacles or start.brain or tribes_steer:
        notes.append("The regression leaves out the scene's steering, brains and obstacles.")
    return notes


def _report_text(report: Report) -> str:
    lines = [*_title(report), "", _row("", "fitted", "regression")]
    for key, found in report["parameters"].items():
        row = _row(key, _number(found["value"]), _with_margin(found))
        lines.append(row if found["settled"] else f"{row}   not settled")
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
    lines.append("")
    lines += [fill(note, 88) for note in report["notes"]]
    return "\n".join(lines)


def _scene_file(scene: Scene, report: Report, start_text: str | None) -> str:
    """The text of the scene that the fit started from, edited, or else a new one."""
    sentences = [*_title(report), "Lengths are in the tracks' units, and times in seconds."]
    heading = "\n".join(fill(sentence, 98) for sentence in sentences + report["notes"])
    heading = re.sub("(?m)^", "# ", heading) + "\n\n"
    if start_text is None:
        body = _tables(scene, report)
    else:
        body = re.sub(rf"\A# {_HEADING}(.+\n)+\n", "", start_text)  # From an earlier fit.
    return heading + edited_text(body, "the fitted scene", scene)


def _tables(scene: Scene, report: Report) -> str:
    """Each plain key that the scene gives, with its meaning. Lists are left to be added."""

    def lines(table: BaseModel, prefix: str) -> str:
        values = table.model_dump(mode="json", exclude_unset=True)
        text = ""
        for name, info in type(table).model_fields.items():
            if not isinstance(values.get(name), str | int | float) or not info.description:
                continue
            comment, _, _ = info.description.partition(" Omitted")
            if unit := unit_of(info):
                comment += f" ({unit})"
            found = report["parameters"].get(prefix + name)
            if found and found["regressed"]:
                comment += f" Regression: {_with_margin(found)}."
            if found and not found["settled"]:
                comment += " Not settled."
            assignment = tomlkit.dumps({name: values[name]}).strip()
            text += f"{assignment:<26}# {comment}\n"
        return text

    text = lines(scene, "")
    for name, table in scene:
        if isinstance(table, BaseModel) and name in scene.model_fields_set and name != "brain":
            meaning = THREE_RULES.get(name) or str(table.__doc__).splitlines()[0]
            text += f"\n# {meaning}\n[{name}]\n{lines(table, name + '.')}"
    return text + "\n[[tribes]]\n" * len(scene.tribes)


def _title(report: Report) -> list[str]:
    file_name = re.split(r"[\\/]", report["tracks"])[-1]
    name = "".join(letter if letter.isprintable() else " " for letter in file_name)
    space = "in 3D" if report["plane"] == "none" else "in a plane"
    seen, unseen = _number(report["seen_seconds"]), _number(report["unseen_seconds"])
    return [
        f"{_HEADING}{name}: {report['count']:,} at a time, {space}.",
        f"The fit saw the first {seen} s, and not the last {unseen} s.",
    ]


def _with_margin(found: dict[str, Any]) -> str:
    margin = "" if found["margin"] is None else f" ± {found['margin']:g}"
    return _number(found["regressed"]) + margin


def _row(label: str, *cells: str) -> str:
    return f"{label:<19}" + "".join(f"{cell:>14}" for cell in cells)


def _number(value: float | None) -> str:
    if value is None:
        return "-"
    return f"{value:.0f}" if value >= 1000 else f"{value:.3g}"


def _listed(words: list[str]) -> str:
    if len(words) < 2:
        return "".join(words)
    return f"{', '.join(words[:-1])} and {words[-1]}"
