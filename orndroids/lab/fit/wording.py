"""A fit in words: its report, and the text of its scene."""

import re
from textwrap import fill
from typing import Any

from pydantic import BaseModel

from orndroids.lab.fit.draft import SOCIAL
from orndroids.lab.fit.survey import MATCHED
from orndroids.scene import Scene
from orndroids.scene.template import THREE_RULES, unit_of
from orndroids.scene.writing import edited_text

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
