"""A fit's result: the scene and its report, as values, as text and as a commented TOML file."""

import json
import math
import re
from dataclasses import dataclass, field
from pathlib import Path
from textwrap import fill
from typing import Any

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from orndroids.base.outputs import check_output, write_text
from orndroids.base.paths import relative_to
from orndroids.lab.compare import Comparison
from orndroids.lab.fit.draft import SOCIAL_WEIGHTS, Draft, Keys, applies, value_in
from orndroids.lab.fit.estimate import Regressed
from orndroids.lab.fit.flights import error_of
from orndroids.lab.fit.interaction import Interaction
from orndroids.lab.fit.learning import Gains, Learner
from orndroids.lab.fit.plot import plot_curves
from orndroids.lab.fit.survey import Means, significant
from orndroids.lab.plots import check_plot
from orndroids.scene import Scene
from orndroids.scene.saving import THREE_RULES, edited_text, unit_of

Report = dict[str, Any]

_REPORTED = {
    "separation": ("weight", "radius"),
    "alignment": ("weight", "radius", "nearest"),
    "cohesion": ("weight", "radius", "nearest", "spacing"),
    "cruise": ("weight", "speed"),
    "boundary": ("weight",),
}
_SETTLED = 0.3  # The widest margin, as a share of the value, of a number that is settled.
_COLUMNS = {"seen": "tracks, seen", "unseen": "unseen", "fitted": "fitted", "baseline": "baseline"}
_HEADING = "Fitted to "
_CURVES = "A curve is read between its points `at`. `speeding` acts ahead, and `turning` across."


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
    interaction: Interaction
    regressed: Regressed
    keys: Keys
    baseline: Keys  # The same kind of scene, with nothing social.
    start_text: str | None  # of the TOML file that the fit started from
    learner: Learner | None = None
    gains: Gains | None = None  # of the curves, if the scene has them
    baseline_gains: Gains = field(default_factory=dict)
    interrupted: bool = False
    measures: dict[str, Means] = field(default_factory=dict)
    forecast: dict[str, float] | None = None
    explained: dict[str, dict[str, float]] | None = None
    comparison: Comparison | None = None

    @property
    def scene(self) -> Scene:
        """The fitted scene. Its lengths are in the tracks' units, and its times in seconds.

        Examples
        --------
        >>> sim = Simulation(fit("fish.csv").scene)  # doctest: +SKIP
        """
        tried = self.draft.scene(self.keys)
        in_force = {key: value for key, value in self.keys.items() if applies(tried, key)}
        return self.draft.scene({key: _rounded(key, value) for key, value in in_force.items()})

    @property
    def report(self) -> dict[str, Any]:
        """The figures, in plain values, as `orndroids fit --json` prints them.

        Among its keys are:

        - "interaction": "shown" or "not shown", by a test of repulsion between near neighbours.
        - "model": "three rules" or "curves". "arena" is the corners of the curves' wall, if any.
        - "fits": whether `compare` marks no measure as different, or None if it is untested.
          "missed" lists those that it marks.
        - "parameters": by dotted key, the `value`, the `regressed` value and its 95% `margin`,
          and whether the data has `settled` it.
        - "measures": the group measures of the tracks, seen and unseen, of the fitted scene, and
          of a baseline with no social rules.
        - "held_out": both scenes' errors on the unseen time. 1 is about 10% in each measure.
        - "forecast": their errors in an animal's next acceleration, in units/s².
        - "explained": the shares of the variance in speeding and in turning that they explain,
          before any "gains".
        - "notes": sentences on what to believe.

        Examples
        --------
        >>> fit("fish.csv").report["parameters"]["cohesion.weight"]["value"]  # doctest: +SKIP
        """
        survey, scene, measures = self.draft.survey, self.scene, self.measures
        times, scenes = survey.tracks.times, ("fitted", "baseline")
        outline = getattr(scene.steering[0], "outline", ()) if self.gains is not None else ()
        report: Report = {
            "tracks": str(survey.tracks.path),
            "count": scene.numB,
            "plane": scene.world.plane,
            "edges": scene.world.edges,
            "size": scene.stage.size,
            "centre": self.regressed.centre.tolist(),
            "seen_seconds": float(times[survey.seen[-1]] - times[0]),
            "unseen_seconds": float(times[-1] - times[survey.seen[-1]]),
            "interaction": self.interaction.verdict,
            "model": "three rules" if self.gains is None else "curves",
            "arena": [list(corner) for corner in outline] or None,
            "gains": {
                name: gain for name, gain in (self.gains or {}).items() if name != "sharpness"
            },
            "parameters": self._parameters(scene),
            "evidence": self.regressed.evidence,
            "measures": measures,
            "held_out": {},
            "forecast": self.forecast,
            "explained": self.explained,
            "fits": not self.comparison.differing if self.comparison else None,
            "missed": self.comparison.differing if self.comparison else [],
            "interrupted": self.interrupted,
        }
        if measures.get("unseen"):
            report["held_out"] = {s: error_of(measures[s], measures["unseen"]) for s in scenes}
        return report | {"notes": _notes(report, self)}

    def _parameters(self, scene: Scene) -> dict[str, dict[str, Any]]:
        parameters = {}
        for key in (f"{rule}.{name}" for rule, names in _REPORTED.items() for name in names):
            value = value_in(scene, key)
            if key in self.draft.kept or value is None:
                continue
            margin = self.regressed.margins.get(key, math.inf)
            parameters[key] = {
                "value": value,
                "regressed": value if key in self.regressed.margins else None,
                "margin": significant(margin, 2) if math.isfinite(margin) else None,
                "settled": bool(value and margin <= _SETTLED * value),
            }
        return parameters

    def plot(self, path: str | Path) -> None:
        """Draw the curves that were learned, with their 95% margins.

        Parameters
        ----------
        path
            A .png, .svg or .pdf file to write.

        Examples
        --------
        >>> fit("fish.csv").plot("curves.png")  # doctest: +SKIP
        """
        check_plot(Path(path), self.draft.survey.tracks.path)
        report = self.report
        title = f"{_title(report)[0]} Interaction: {report['interaction']}."
        if report["model"] != "curves":
            title += " The scene has the three rules, and not these curves."
        plot_curves(Path(path), self.learner, f"{title} {_gains_note(report)}".strip())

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


def _rounded(key: str, value: Any) -> Any:
    return significant(value, 6 if key == "tick_rate" else 3)  # The clock must suit the curves.


def _notes(report: Report, fit: Fit) -> list[str]:
    """Plain sentences on what to believe."""
    start, shown = fit.draft.start, fit.interaction.shown
    notes = [f"Interaction: {report['interaction']}. {fit.interaction.reason}"]
    if start.motion.mover != "force":
        notes.append("The regression needs the force mover, so the scene's rules were not fitted.")
    elif report["count"] < 2:
        notes.append("One animal shows nothing of the social rules, so they are off.")
    elif not shown and any(fit.keys.get(key) for key in SOCIAL_WEIGHTS):
        notes.append("The three rules are kept: they plainly explain the tracks, or made them.")
    elif not shown:
        notes.append("So the scene has no social rules: each Orn moves as if it were alone.")
    else:
        notes.append("A shared goal or current would also look like alignment or attraction.")
    if report["model"] == "curves":
        wall = "Its wall is the outline of the tracks." if report["arena"] else "It has no wall."
        notes.append(f"The scene steers by curves, and not by the three rules. {wall}")
    elif not fit.learner and start.motion.mover == "force":
        notes.append(
            "The tracks are too short to learn curves from, so the scene is a rough guess."
        )
    elif shown and fit.draft.allows_curves:
        notes.append("The three rules forecast the animals at least as well as curves do.")
    if "tick_rate" in fit.draft.kept and not math.isclose(fit.scene.tick_rate, start.tick_rate):
        notes.append("`tick_rate` was changed, so that each decision lasts a step of the tracks.")
    if report["gains"]:
        notes.append(_gains_note(report))
    notes.append(_verdict(fit))
    if shown and not fit.interrupted:
        notes.append(_forecast_note(report["forecast"]))
    errors = report["held_out"]
    if shown and errors and errors["baseline"] < max(1.2 * errors["fitted"], 1):
        notes.append(
            "On the unseen time, the baseline's flock is about as like the animals, or more."
        )
    doubtful = [key for key, found in _shown_parameters(report) if not found["settled"]]
    if doubtful:
        notes.append(f"The data does not settle {_listed(doubtful)}. Other values may do as well.")
    tribes_steer = any(tribe.brain or tribe.steering for tribe in start.tribes)
    if "steering" in fit.draft.kept or start.obstacles or start.brain or tribes_steer:
        notes.append("The regression leaves out the scene's steering, brains and obstacles.")
    return notes


def _gains_note(report: Report) -> str:
    gains = [f"{name} by {gain:.3g}" for name, gain in report["gains"].items()]
    return (
        f"To imitate the group, the scene's curves are scaled: {_listed(gains)}." if gains else ""
    )


def _verdict(fit: Fit) -> str:
    if not fit.comparison:
        return "The fit was interrupted. This is the best scene so far, and it is untested."
    differences = [
        f"{_name(row['measure'])} ({_number(row['b'])} against {_number(row['a'])})"
        for row in fit.comparison.rows
        if row["differs"]
    ]
    if not differences:
        return "From a scatter, each measure is within `compare`'s margin, which may be wide."
    return f"From a scatter, its flock differs from the animals in {_listed(differences)}."


def _forecast_note(forecast: dict[str, float] | None) -> str:
    if not forecast:
        return "Too little time was left out to test a forecast."
    ratio = forecast["fitted"] / max(forecast["baseline"], 1e-30)
    opening = "The scene forecasts an animal's next move"
    if ratio >= 1.5:
        return f"{opening} {ratio:,.1f} times worse than the baseline does."
    if abs(ratio - 1) < 0.001:
        return f"{opening} no better than the baseline does."
    return f"{opening} {abs(ratio - 1):.1%} {'worse' if ratio > 1 else 'better'} than the baseline."


def _shown_parameters(report: Report) -> list[tuple[str, dict[str, Any]]]:
    """A scene of curves has no parameters to speak of, and a rule that is off needs no line."""
    parameters = report["parameters"].items() if report["model"] != "curves" else ()
    return [(key, found) for key, found in parameters if found["value"] or found["margin"]]


def _report_text(report: Report) -> str:
    lines = _title(report)
    if parameters := _shown_parameters(report):
        lines += ["", _row("", "fitted")]
    for key, found in parameters:
        row = _row(key, _with_margin(found))
        lines.append(row if found["settled"] else f"{row}   not settled")
    if measures := report["measures"]:
        lines += ["", _row("", *_COLUMNS.values())]
        for name in measures["seen"]:
            lines.append(_row(_name(name), *(_number(measures[c].get(name)) for c in _COLUMNS)))
        tests = {"error": report["held_out"], "forecast": report["forecast"]}
        for label, errors in tests.items():
            if errors:
                lines.append(_row(f"{label}, unseen", "", "", *map(_number, errors.values())))
        for part, shares in (report["explained"] or {}).items():
            lines.append(_row(f"{part} explained", "", "", *map("{:.1%}".format, shares.values())))
        lines.append("Both scenes start as the animals did. The baseline has no social rules.")
        if report["gains"] and report["explained"]:
            lines.append("The shares explained are those of the curves before they were scaled.")
    return "\n".join([*lines, "", *(fill(note, 88) for note in report["notes"])])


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
    """Each key that the scene gives, with its meaning. The tribes' are left to be added."""

    def lines(table: BaseModel, prefix: str) -> str:
        values, text = table.model_dump(mode="json", exclude_unset=True), ""
        for name, info in type(table).model_fields.items():
            value = values.get(name)
            if value is None or isinstance(value, dict) or not info.description:
                continue
            comment = _meaning(info)
            if found := dict(_shown_parameters(report)).get(prefix + name):
                comment += f" Regression: {_with_margin(found)}." if found["regressed"] else ""
                comment += "" if found["settled"] else " Not settled."
            if not isinstance(value, list):
                text += f"{f'{name} = {json.dumps(value)}':<26}# {comment}\n"
            elif prefix == "steering.":
                text += f"# {comment}\n{_list_line(name, value)}"
        return text

    text = lines(scene, "")
    for name, table in scene:
        if isinstance(table, BaseModel) and name in scene.model_fields_set and name != "brain":
            meaning = THREE_RULES.get(name) or str(table.__doc__).splitlines()[0]
            text += f"\n# {meaning}\n[{name}]\n{lines(table, name + '.')}"
    text += "\n[[tribes]]\n" * len(scene.tribes)
    for curves in scene.steering if report["model"] == "curves" else ():
        text += f'\n# {_CURVES}\n[[steering]]\nkind = "curves"\n{lines(curves, "steering.")}'
        for name, curve in curves.model_dump(mode="json", exclude_unset=True).items():
            if isinstance(curve, dict):
                text += f"\n# {_meaning(type(curves).model_fields[name])}\n[steering.{name}]\n"
                text += "".join(_list_line(*item) for item in curve.items())
    return text


def _meaning(info: FieldInfo) -> str:
    sentence, _, _ = str(info.description).partition(" Omitted")
    return f"{sentence} ({unit})" if (unit := unit_of(info)) else sentence


def _list_line(name: str, values: list) -> str:
    line = f"{name} = {json.dumps(values)}"
    return fill(line, 100, subsequent_indent="    ", break_on_hyphens=False) + "\n"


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
    return _number(found["value"]) + margin


def _name(measure: str) -> str:
    return measure.replace("nearest_neighbour_distance", "spacing").replace("_", " ")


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
