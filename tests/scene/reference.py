"""`make reference`: write docs/reference/keys.md and docs/scene.schema.json from the schema."""

import json
from pathlib import Path
from typing import Any

from orndroids.base.settings import Settings, extra_of
from orndroids.brains.actions import Action
from orndroids.brains.brain import Brain
from orndroids.brains.planner import Step
from orndroids.brains.state import State, Transition
from orndroids.brains.tree import Question
from orndroids.scene.saving import allowed, tables, unit_of
from orndroids.scene.schema import Scene
from orndroids.scene.timeline import CameraCue, Cue, Ramp
from orndroids.scene.tribes import Tribe
from orndroids.senses.captions import Caption
from orndroids.senses.sensors import SensorNames
from orndroids.steering.behaviour import Behaviour
from orndroids.steering.movers import Mover
from orndroids.world.formations import Formation
from orndroids.world.light import Light
from orndroids.world.obstacles import Obstacle
from orndroids.world.places import Place
from orndroids.world.scent import Scent

DOCS = Path(__file__).parents[2] / "docs"
FAMILIES = {"Behaviours": Behaviour, "Actions": Action, "Movers": Mover, "Brains": Brain}


def _section(title: str, settings: type[Settings], skip: Any = ()) -> list[str]:
    rows = []
    for name, field in settings.model_fields.items():
        if name in skip or isinstance(field.default, Settings):
            continue
        default = "required" if field.is_required() else f"`{json.dumps(field.default)}`"
        limits = ", ".join(allowed(field.annotation, field.metadata))
        cells = (
            f"`{name}`",
            default.replace("`null`", ""),
            unit_of(field),
            limits + "; or a distribution" * ("varies" in extra_of(field)),
            field.description,
        )
        rows.append(f"| {' | '.join(map(str, cells))} |")
    head = ["| Key | Default | Unit | Allowed | Meaning |", "|---|---|---|---|---|"]
    sentence = (settings.__doc__ or "").splitlines()[0]
    return [f"### {title}", "", sentence, "", *([*head, *rows, ""] if rows else [])]


def reference_page() -> str:
    lines = ["# Scene reference", ""]
    lines += ["Every key, written from the schema by `make reference`. [scenes.md](scenes.md) says"]
    lines += ["how files are read.", "", "## Tables", "", *_section("Top level", Scene)]
    for name, table in tables().items():
        lines += _section(f"`[{name}]`", table)
    lists = {
        "tribes": Tribe,
        "obstacles": Obstacle,
        "lights": Light,
        "ramps": Ramp,
        "timeline": Cue,
        "captions": Caption,
    }
    for name, entry in lists.items():
        lines += _section(f"`[[{name}]]`", entry)
    lines += _section("A timeline's `camera`", CameraCue)
    lines += _section("`[places.NAME]`", Place) + _section("`[scents.NAME]`", Scent)
    lines += _section("`[formations.NAME]`", Formation)
    for title, family in FAMILIES.items():
        lines += [f"## {title}", ""]
        for kind, member in family.kinds.items():
            lines += _section(f"`{kind}`", member) if member.is_built_in() else []
    parts = {"A state": State, "A transition": Transition, "A question": Question, "A step": Step}
    for title, part in parts.items():
        lines += _section(title, part)
    lines += ["## Sensors", "", "| Name | Reading |", "|---|---|"]
    lines += [
        f"| `{name}` | {meaning} |"
        for name, meaning, make in SensorNames(
            {}, *[[name] for name in ["VARIABLE", "GLOBAL", "SCENT", "PLACE", "TRIBE", "STATE"]]
        ).entries()
        if make().is_built_in()
    ]
    return "\n".join(lines) + "\n"


def json_schema() -> str:
    return json.dumps(Scene.model_json_schema(), indent=1, ensure_ascii=False) + "\n"


if __name__ == "__main__":
    (DOCS / "reference.md").write_text(reference_page(), "utf-8")
    (DOCS / "scene.schema.json").write_text(json_schema(), "utf-8")
