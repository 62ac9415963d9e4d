"""docs/reference/python.md: every public name, from its signature and its NumPy-style docstring."""

import ast
import dataclasses
import inspect
import re
import textwrap
from typing import Any

import orndroids
import orndroids.brains
import orndroids.steering
from tests.manual.markdown import fenced, joined, links, prose, table
from tests.test_public_names import PUBLIC, RETURNED, members_of

OPENING = """\
# Python API

Every public name of `orndroids`, `orndroids.steering` and `orndroids.brains`.
[Python](../guide/python.md) shows how they fit together. `orndroids.__version__` is the version.

The examples take these names as imported, with NumPy as `np`. In them, `sim` is
`Simulation("classic")`, `frame` is its frame, and `group` is a [`Group`](#group) of its 25 Orns.
"""

CHAPTERS = {
    "Scenes and simulations": "load_scene Scene Tribe Simulation Frame Orn Inspection",
    "Pictures and recordings": "show picture record Clip load_trajectory Trajectory",
    "Measuring": "measure compare Comparison sweep fit Fit",
    "Your own code": "Behaviour Action Sensor Mover State Group Neighbours Column",
    "Errors": "OrndroidsError InputError SceneError",
    "Built-in behaviours": " ".join(orndroids.steering.__all__),
    "Built-in brains": " ".join(orndroids.brains.__all__),
}
MODULES = {"Built-in behaviours": "orndroids.steering", "Built-in brains": "orndroids.brains"}
KEYS = {"Scene": "top-level", "Tribe": "tribes", "State": "state"}  # Their anchors in keys.md.
WIDTH = 80


def page() -> str:
    chapters = {title: names.split() for title, names in CHAPTERS.items()}
    unplaced = PUBLIC.keys() - {name for names in chapters.values() for name in names}
    assert not unplaced, f"give {unplaced} a place in CHAPTERS"
    contents = [f"- **{title}:** {links(map(_title, names))}" for title, names in chapters.items()]
    blocks = [OPENING, "\n".join(contents)]
    for title, names in chapters.items():
        blocks.append(f"## {title}")
        for name in names:
            blocks += [f"### {_title(name)}", *_entry(name, MODULES.get(title, "orndroids"))]
    return joined(blocks)


def _title(name: str) -> str:
    """The classes that are only returned say so, which also tells `Fit` from `fit`."""
    return f"`{name}` object" if PUBLIC[name] in RETURNED else f"`{name}`"


def _entry(name: str, module: str) -> list[str]:
    public = PUBLIC[name]
    path = f"{module}.{name}"
    if not inspect.isclass(public):
        return [fenced("py", _signature(path, public)), *_docstring(public.__doc__)]
    if module != "orndroids":  # Its methods are those of its family.
        return _with_keys(path, public, public.kind)
    if name in KEYS:
        return [*_with_keys(path, public, KEYS[name]), *_members(name, public)]
    heading = "" if public in RETURNED else fenced("py", _constructor(path, public))
    return [heading, *_docstring(public.__doc__), *_members(name, public)]


def _with_keys(path: str, kind: type, anchor: str) -> list[str]:
    """The entry of a class whose arguments are a table's keys."""
    summary, *rest = _docstring(kind.__doc__)
    link = f"It takes [these keys](keys.md#{anchor})."
    return [fenced("py", f"{path}(**keys)"), f"{summary} {link}", *rest]


def _constructor(path: str, kind: type) -> str:
    if issubclass(kind, Exception):
        return f"class {path}({kind.__base__.__name__})"
    if "Parameters\n" in kind.__doc__:
        return _signature(path, kind)
    return f"class {path}"  # Users subclass it, or are handed one.


def _members(name: str, kind: type) -> list[str]:
    """A section for each member that is described at length, and a table of the rest."""
    blocks, others = [], []
    for member, function in members_of(kind).items():
        if member not in vars(kind):  # Inherited ones are the engine's plumbing.
            continue
        is_method = inspect.isroutine(getattr(kind, member)) and callable(getattr(kind, member))
        text = inspect.getdoc(function)
        if "\n---" in text:  # It has an example, or parameters.
            path = f"{name}.{member}"
            if is_method:
                signature = _signature(path, function)
            else:
                signature = f"{path}: {_annotations(function)['return']}"
            blocks += [f"#### `{path}`", fenced("py", signature), *_docstring(text)]
        else:
            arguments = ", ".join(each.name for each in _parameters(function))
            shown = f"{member}({arguments})" if is_method else member
            others.append((f"`{shown}`", prose(text.partition("\n\n")[0])))
    if blocks and others:
        blocks.append(f"#### Other members of `{name}`")
    return [*blocks, table(("Member", "Meaning"), others)]


def _parameters(function: Any) -> list[inspect.Parameter]:
    parameters = inspect.signature(function).parameters.values()
    return [each for each in parameters if each.name not in ("self", "cls")]


def _annotations(function: Any) -> dict[str, str]:
    """The types of the parameters and of "return", as the source spells them."""
    if inspect.isclass(function) and not dataclasses.is_dataclass(function):
        return _annotations(function.__init__) | {"return": ""}
    definition = ast.parse(textwrap.dedent(inspect.getsource(function))).body[0]
    if isinstance(definition, ast.ClassDef):
        fields = [node for node in definition.body if isinstance(node, ast.AnnAssign)]
        nodes = {field.target.id: field.annotation for field in fields}
    else:
        arguments = [node for node in ast.walk(definition.args) if isinstance(node, ast.arg)]
        nodes = {each.arg: each.annotation for each in arguments} | {"return": definition.returns}
    return {
        name: node.value if isinstance(node, ast.Constant) and node.value else _unquoted(node)
        for name, node in nodes.items()
        if node
    }


def _unquoted(annotation: ast.expr) -> str:
    text = ast.unparse(annotation)
    return text.replace("'", '"' if "Literal" in text else "")


class _Text(str):
    """Shown in a signature without quotes."""

    __repr__ = str.__str__


def _signature(path: str, function: Any) -> str:
    types = _annotations(function)
    parameters = [
        each.replace(annotation=_Text(types[each.name]), default=_default(each))
        for each in _parameters(function)
    ]
    inside = str(inspect.Signature(parameters))[1:-1]
    returns = f" -> {types['return']}" if types.get("return") else ""
    if len(path + inside + returns) + 2 > WIDTH and parameters:
        one_a_line = re.sub(r", (?=[*/]|\w+: )", ",\n    ", inside)
        inside = f"\n    {one_a_line},\n"
    return f"{path}({inside}){returns}"


def _default(parameter: inspect.Parameter) -> Any:
    default = parameter.default
    if isinstance(default, str):
        return _Text(f'"{default}"')
    if inspect.isclass(default) and default is not parameter.empty:
        return _Text(f"{default.__module__}.{default.__name__}".replace("numpy", "np"))
    return default


def _docstring(text: str) -> list[str]:
    """A docstring as blocks of Markdown."""
    opening, *sections = re.split(r"(?m)^(\w[\w ]*)\n-{3,}\n", inspect.cleandoc(text))
    blocks = _paragraphs(opening)
    for title, body in zip(sections[::2], sections[1::2], strict=True):
        if title == "Examples":
            for part in re.sub(r" *# doctest:.*", "", body.strip()).split("\n\n"):
                blocks.append(fenced("pycon", part) if part.startswith(">>>") else prose(part))
        elif re.search(r"(?m)^ +\S", body):
            blocks += [f"**{title}**", _definitions(body)]
        else:
            blocks += [f"**{title}**", *_paragraphs(body)]
    return blocks


def _paragraphs(text: str) -> list[str]:
    """Each on one line, except that a list has a line for each item."""
    text = re.sub(r"docs/reference/(\w+\.md)", r"[\1](\1)", text)
    text = re.sub(r"docs/(\w+/\w+\.md)", r"[\1](../\1)", text)
    items = (re.split(r"\n(?=- )", paragraph) for paragraph in text.strip().split("\n\n"))
    return ["\n".join(map(prose, each)) for each in items]


def _definitions(body: str) -> str:
    """A list of names, each with the indented text under it."""
    items = []
    for entry in re.split(r"\n(?=\S)", body.strip()):
        term, _, text = entry.partition("\n")
        names, _, kind = term.partition(" : ")
        meaning = "\n\n".join(_paragraphs(textwrap.dedent(text)))
        label = f"`{names}` ({prose(kind)})" if kind else f"`{names}`"
        items.append("- " + textwrap.indent(f"{label}: {meaning}".rstrip(": "), "  ").lstrip())
    return "\n".join(items)
