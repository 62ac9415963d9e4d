"""docs/reference/keys.md: every key of scenes, wall files and shows, from their `Settings`."""

import json
from collections.abc import Iterator
from typing import Annotated, Any, Literal, get_args, get_origin

from pydantic.fields import FieldInfo

from orndroids.base.settings import Settings, extra_of
from orndroids.brains.actions import Action
from orndroids.brains.brain import Brain
from orndroids.brains.planner import Step
from orndroids.brains.state import State, Transition
from orndroids.brains.tree import Question
from orndroids.rooms.walls import native
from orndroids.scene.saving import tables, unit_of
from orndroids.scene.schema import Scene
from orndroids.scene.show import Show, ShowEntry
from orndroids.scene.timeline import CameraCue, Cue, Ramp
from orndroids.scene.tribes import Tribe
from orndroids.senses.captions import Caption
from orndroids.steering.behaviour import Behaviour
from orndroids.steering.movers import Mover
from orndroids.world.formations import Formation
from orndroids.world.light import Light
from orndroids.world.obstacles import Obstacle
from orndroids.world.places import Place
from orndroids.world.scent import Scent
from tests.manual.markdown import anchor, joined, links, one_of, prose, table, with_allowed

OPENING = """\
# Keys

Every key of a scene, a wall file and a show. [Scene files](../guide/scenes.md) shows how to write
one, and [the JSON schema](../scene.schema.json) lets an editor check it.

A key may be written in any case, with or without `_` and `-`, and in British or American spelling.
[Limits](limits.md#the-file) says how a file is read.
A scene's lengths are in the world's own units, in which an Orn is about 1 long.
"""

DISTRIBUTIONS = """\
## Distributions

Where a key takes a distribution, each Orn draws its own value, once.

| Write | For |
|---|---|
| `{ uniform = [4, 8] }` | Any value from 4 to 8, all equally likely |
| `{ normal = [6, 0.5] }` | A mean of 6 and a deviation of 0.5, cut off at four deviations |
"""

# The keys whose values are explained under another heading.
SEE = {
    "steering": "Behaviours",
    "on_enter": "Actions",
    "on_update": "Actions",
    "on_exit": "Actions",
    "mover": "Movers",
    "brain": "Brains",
    "brains": "Brains",
    "states": "State",
    "transitions": "Transition",
    "from_any": "Transition",
    "questions": "Question",
    "steps": "Step",
}
PRIORITY = Behaviour.model_fields["priority"]

Sections = dict[str, type[Settings]]  # by heading


def chapters() -> dict[str, tuple[str, Sections]]:
    """Each chapter's opening words and sections, by title."""
    plain = {f"`[{name}]`": settings for name, settings in tables().items()}
    lists = {
        "`[[tribes]]`": Tribe,
        "`[[obstacles]]`": Obstacle,
        "`[[lights]]`": Light,
        "`[[captions]]`": Caption,
        "`[[timeline]]`": Cue,
        "`camera`": CameraCue,
        "`[[ramps]]`": Ramp,
    }
    named = {"`[places]`": Place, "`[formations]`": Formation, "`[scents]`": Scent}
    parts = {"State": State, "Transition": Transition, "Question": Question, "Step": Step}
    walls = {
        "Top of a wall file": native._WallFile,
        "`[[walls]]`": native._WallTable,
        "`[[domes]]`": native._DomeTable,
        "`soft_edges` and `crop`": native._SidesTable,
    }
    return {
        "Tables": (
            "Write `cohesion.weight = 2` at the top of a scene, or `weight = 2` under "
            "`[cohesion]`.",
            {"Top level": Scene} | plain,
        ),
        "Lists": ("Write the heading, such as `[[tribes]]`, once for each entry.", lists),
        "Named tables": ("Give each entry a name of your own, as in `[places.pen]`.", named),
        "Behaviours": (
            'List these in `steering`, by name or with keys: `["flock", { kind = "seek", '
            "pace = 0.5 }]`. Each also has a `priority`, which is 0 unless it is given below. "
            f"{PRIORITY.description} {_allowed(PRIORITY)}",
            _kinds(Behaviour),
        ),
        "Actions": (
            "List these in a state's `on_enter`, `on_update` or `on_exit`, by name or with keys: "
            '`["stop", { kind = "send", event = "alarm" }]`.',
            _kinds(Action),
        ),
        "Movers": (
            'Choose one with `motion.mover = "walk"`, or with keys: '
            '`{ kind = "walk", gravity = 10 }`.',
            _kinds(Mover),
        ),
        "Brains": (
            "Write a brain under `[brains.NAME]`, with its `kind`, and choose it with "
            '`brain = "NAME"`. A brain with no `kind` is a machine.',
            _kinds(Brain) | parts,
        ),
        "Wall files": ("[The Cube](../guide/cube.md) shows how to describe a room.", walls),
        "Show files": (
            "[Shows](../guide/shows.md) has an example.",
            {"Top of a show file": Show, "`[[scenes]]`": ShowEntry},
        ),
    }


def page() -> str:
    found = chapters()
    contents = [f"- **{links([title])}:** {links(parts)}" for title, (_, parts) in found.items()]
    headings = {settings: name for _, parts in found.values() for name, settings in parts.items()}
    blocks = [OPENING, "\n".join(contents)]
    for title, (opening, sections) in found.items():
        blocks += [f"## {title}", opening]
        for heading, settings in sections.items():
            summary = (settings.__doc__ or "").partition("\n")[0]
            rows = _rows(settings, headings)
            blocks += [f"### {heading}", prose(summary), table(("Key", "Default", "Meaning"), rows)]
    return joined([*blocks, DISTRIBUTIONS])


def _kinds(family: Any) -> Sections:
    kinds = sorted(family.kinds.items())
    return {f"`{kind}`": member for kind, member in kinds if member.is_built_in()}


def _rows(settings: type[Settings], headings: dict[type, str]) -> Iterator[tuple[str, str, str]]:
    for name, field in settings.model_fields.items():
        if isinstance(field.default, Settings):
            continue
        if (name, field.default) == ("priority", PRIORITY.default):
            continue
        inner = [headings[part] for part in _parts(field.annotation) if part in headings]
        heading = SEE.get(name) or next(iter(inner), "")
        see = f"See [{heading}]({anchor(heading)})." if heading else ""
        meaning = with_allowed(prose(field.description or ""), _allowed(field))
        yield f"`{name}`", _default(field), f"{meaning} {see}".strip()


def _parts(annotation: Any) -> Iterator[type]:
    """Every class in a type."""
    if isinstance(annotation, type):
        yield annotation
    for inner in get_args(annotation):
        yield from _parts(inner)


def _default(field: FieldInfo) -> str:
    unit = unit_of(field)
    if field.is_required():
        return f"required ({unit})" if unit else "required"
    if field.default in (None, (), {}, ""):
        return f"({unit})" if unit else ""
    value = json.dumps(field.default, ensure_ascii=False)
    if isinstance(field.default, tuple) and field.default == _choices_of_list(field.annotation):
        return "all"
    return f"`{value}` {unit}".strip()


def _allowed(field: FieldInfo) -> str:
    """A sentence with a key's choices or its range, if it has either."""
    annotation, limits = field.annotation, list(field.metadata)
    if type(None) in get_args(annotation):
        annotation = get_args(annotation)[0]
    if get_origin(annotation) is Annotated:
        annotation, *notes = get_args(annotation)
        limits += [limit for note in notes for limit in getattr(note, "metadata", [])]
    if get_origin(annotation) is Literal:
        return f"One of {one_of(get_args(annotation))}."
    if choices := _choices_of_list(annotation):
        return f"Any of {one_of(choices)}."
    bounds = {
        name: _number(getattr(limit, name))
        for limit in limits
        for name in ("ge", "gt", "le", "lt")
        if getattr(limit, name, None) is not None
    }
    if bounds.keys() == {"ge", "le"}:
        phrases = ["from {ge} to {le}".format(**bounds)]
    else:
        words = {"ge": "at least", "gt": "above", "le": "up to", "lt": "below"}
        phrases = [f"{word} {bounds[name]}" for name, word in words.items() if name in bounds]
    if "varies" in extra_of(field):
        phrases.append("or a [distribution](#distributions)")
    return ", ".join(phrases).capitalize() + "." if phrases else ""


def _choices_of_list(annotation: Any) -> tuple[str, ...]:
    entry = get_args(annotation)[0] if get_origin(annotation) is tuple else None
    return get_args(entry) if get_origin(entry) is Literal else ()


def _number(value: float) -> str:
    return f"{value:,.12f}".rstrip("0").rstrip(".")
