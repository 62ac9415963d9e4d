"""Expressions such as `hunger > 0.5`, and captions that hold them. None is run as Python."""

import ast
import re
import warnings
from collections.abc import Callable
from functools import lru_cache, reduce
from numbers import Real
from typing import Annotated, Any, NamedTuple

import numpy as np
from pydantic import AfterValidator, BeforeValidator, ConfigDict, model_validator

from orndroids.base.settings import Reference, Settings, normalise_key, setting
from orndroids.orns.group import Group

MAX_CHARACTERS = 300
Formula = Callable[[Group], Any]

_OPERATORS: dict[type, np.ufunc] = {
    ast.And: np.logical_and,
    ast.Or: np.logical_or,
    ast.Not: np.logical_not,
    ast.Lt: np.less,
    ast.LtE: np.less_equal,
    ast.Gt: np.greater,
    ast.GtE: np.greater_equal,
    ast.Eq: np.equal,
    ast.NotEq: np.not_equal,
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
}
_FUNCTIONS: dict[str, np.ufunc] = {
    **{name: getattr(np, name) for name in ("abs", "sqrt", "exp", "sin", "cos")},
    "min": np.minimum,
    "max": np.maximum,
}
# These give one number for the whole scene, as it was at the start of the tick.
_AGGREGATES: dict[str, Callable[[np.ndarray], Any]] = {
    "count": np.count_nonzero,
    "total": np.sum,
    "mean": lambda values: np.sum(values) / np.float64(len(values)),
}
_GRAMMAR = (
    "Use sensors, numbers, + - * /, < <= > >= == !=, and, or, not, brackets, "
    f"and the functions {', '.join([*_FUNCTIONS, *_AGGREGATES])}."
)


class Parsed(NamedTuple):
    formula: Formula
    sensors: tuple[str, ...]


class Expression(Reference):
    """The text of an expression. The scene checks that the sensors which it names exist."""

    def names(self) -> dict[str, str]:
        return dict.fromkeys(parse(self).sensors, "sensor")


def _apply(operator: ast.AST, *operands: Formula) -> Formula:
    if (function := _OPERATORS.get(type(operator))) is None:
        raise ValueError(f"this condition has an operator that is not allowed. {_GRAMMAR}")
    if len(operands) == 1:
        return lambda group: function(operands[0](group))
    return lambda group: reduce(function, (operand(group) for operand in operands))


def _number(node: ast.AST) -> Formula:
    formula = _formula(node)
    return lambda group: np.multiply(formula(group), 1.0)  # NumPy will not subtract truths.


def _formula(node: ast.AST) -> Formula:
    match node:
        case ast.Constant(value=int() | float() as number):
            return lambda group: float(number)
        case ast.Name(id=word) if (truth := normalise_key(word)) in ("true", "false"):
            return lambda group: truth == "true"
        case ast.Name(id=word):
            return lambda group: group.reading(word)
        case ast.Call(func=ast.Name(id=name), args=[argument], keywords=[]) if name in _AGGREGATES:
            inner, reduced = _number(argument), _AGGREGATES[name]
            return lambda group: group.once(
                node, lambda everyone: reduced(np.broadcast_to(inner(everyone), len(everyone)))
            )
        case ast.Call(func=ast.Name(id=name), args=arguments, keywords=[]) if (
            name in _FUNCTIONS and len(arguments) == _FUNCTIONS[name].nin
        ):
            operands = list(map(_number, arguments))
            return lambda group: _FUNCTIONS[name](*(operand(group) for operand in operands))
        case ast.Call(func=ast.Name(id=name)) if name in _FUNCTIONS | _AGGREGATES:
            takes = "two numbers" if name in ("min", "max") else "one number"
            raise ValueError(f"in a condition, {name}( ) takes {takes}.")
        case ast.BoolOp(op=operator, values=values):
            return _apply(operator, *map(_formula, values))
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            return _apply(ast.Sub(), lambda group: 0.0, _number(operand))
        case ast.UnaryOp(op=operator, operand=operand):
            return _apply(operator, _formula(operand))
        case ast.BinOp(left=left, op=operator, right=right):
            return _apply(operator, _number(left), _number(right))
        case ast.Compare(left=left, ops=operators, comparators=rest):
            sides = [_formula(side) for side in (left, *rest)]
            links = [_apply(op, *sides[at : at + 2]) for at, op in enumerate(operators)]
            return links[0] if len(links) == 1 else _apply(ast.And(), *links)
    raise ValueError(f"this condition has a part that is not allowed. {_GRAMMAR}")


@lru_cache(maxsize=4096)
def parse(text: str) -> Parsed:
    """Raises ValueError, with the fix, for anything but an expression."""
    if len(text) > MAX_CHARACTERS:
        raise ValueError(f"a condition has at most {MAX_CHARACTERS} characters. Split it up.")
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(" ".join(text.lower().split()), mode="eval")
    except (SyntaxError, ValueError):
        raise ValueError(f"{text!r} cannot be read as a condition. {_GRAMMAR}") from None
    nodes = [node for node in ast.walk(tree) if isinstance(node, ast.expr)]
    if len(nodes) > 100:
        raise ValueError("a condition has at most 100 parts. Split it up.")
    called = [node.func for node in nodes if isinstance(node, ast.Call)]
    words = dict.fromkeys(n.id for n in nodes if isinstance(n, ast.Name) and n not in called)
    sensors = tuple(word for word in words if normalise_key(word) not in ("true", "false"))
    return Parsed(_formula(tree.body), sensors)


def value_of(expression: str, group: Group, owner: str = "") -> Any:
    """An expression's (n,) values, or one for all. Each `owner` and text has its own `chance`."""
    with np.errstate(all="ignore"):
        return parse(expression).formula(group.owned_by(f"{group.owner}/{owner}/{expression}"))


def evaluate(expression: str, group: Group, owner: str = "") -> np.ndarray:
    """(n,) the same, always for each Orn."""
    value = value_of(expression, group, owner)
    return value if np.ndim(value) else np.full(len(group), value)


def holds(condition: str, group: Group, owner: str = "") -> np.ndarray:
    """(n,) whether a condition is true of each Orn."""
    return evaluate(condition, group, owner).astype(bool)


def _checked(text: str) -> str:
    parse(text)
    return Expression(text)


Condition = Annotated[str, AfterValidator(_checked)]
# A number, or an expression that gives one.
Amount = Annotated[
    Condition,
    BeforeValidator(lambda given: str(given) if isinstance(given, Real) else given, str | float),
]


# Captions: text with live numbers, such as "{count(in_pen)} of {count(is_sheep)} penned".


_FIELD = re.compile(r"\{([^{}]*)\}")


class Template(Reference):
    """Text with expressions in braces."""

    def names(self) -> dict[str, str]:
        return {name: "sensor" for part in _FIELD.findall(self) for name in parse(part).sensors}


def filled(text: str, everyone: Group) -> str:
    """The text with each expression replaced by its value."""
    return _FIELD.sub(lambda field: _spelt(value_of(field[1], everyone)), text)


def _checked_caption(text: str) -> str:
    (template := Template(text)).names()
    return template


CaptionText = Annotated[str, AfterValidator(_checked_caption)]


class Caption(Settings):
    """A line of text over the picture. Text alone will do for one that is always shown."""

    model_config = ConfigDict(json_schema_extra={"type": ["object", "string"]})

    text: CaptionText = setting(
        ...,
        "An expression in { } is replaced by its value, or its mean over all Orns.",
        max_length=300,
    )
    when: Condition | None = setting(None, "Show it only while this holds of some Orn.")

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, given: Any) -> Any:
        return {"text": given} if isinstance(given, str) else given

    def shown(self, everyone: Group) -> str:
        """The text as it now reads, or "" while it is hidden."""
        if self.when and not np.any(value_of(self.when, everyone)):
            return ""
        return filled(self.text, everyone)


def _spelt(values: Any) -> str:
    with np.errstate(all="ignore"):
        number = float(np.sum(values) / np.size(values)) if np.size(values) else np.nan
    if not np.isfinite(number):
        return "–"
    return f"{number:,.0f}" if number.is_integer() or abs(number) >= 100 else f"{number:.3g}"
