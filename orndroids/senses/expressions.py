"""Expressions such as `hunger > 0.5`. None is run as Python.

Python's parser reads the text, and each part that is allowed becomes a function of a group. That
function gives an array with a value for each Orn, or one value for all.
"""

import ast
import warnings
from collections.abc import Callable
from functools import lru_cache
from numbers import Real
from typing import Annotated, Any, NamedTuple

import numpy as np
from pydantic import AfterValidator, BeforeValidator

from orndroids.base.settings import Reference, normalise_key
from orndroids.orns.group import Group

_MAX_CHARACTERS = 300
_MAX_PARTS = 100
_TRUTH_VALUES = {"true": True, "false": False}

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
    "abs": np.abs,
    "sqrt": np.sqrt,
    "exp": np.exp,
    "sin": np.sin,
    "cos": np.cos,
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


_Formula = Callable[[Group], Any]


# Expressions in settings.


class ExpressionText(Reference):
    """The text of an expression. The scene checks that the sensors which it names exist."""

    def names(self) -> dict[str, str]:
        return dict.fromkeys(_parse(self).sensors, "sensor")


def read_expression(text: str) -> str:
    _parse(text)
    return ExpressionText(text)


def _number_as_text(given: Any) -> Any:
    return str(given) if isinstance(given, Real) else given


Condition = Annotated[str, AfterValidator(read_expression)]
# A number, or an expression that gives one.
Amount = Annotated[Condition, BeforeValidator(_number_as_text, str | float)]


# Evaluating.


def evaluate(expression: str, group: Group, owner: str = "") -> np.ndarray:
    """(n,) an expression's value for each Orn. Each `owner` and text has its own `chance`."""
    value = value_of(expression, group, owner)
    if isinstance(value, np.ndarray) and value.ndim:
        return value
    return np.full(len(group), value)


def holds(condition: str, group: Group, owner: str = "") -> np.ndarray:
    """(n,) whether a condition is true of each Orn."""
    return evaluate(condition, group, owner).astype(bool)


def finite_or_zero(values: np.ndarray) -> np.ndarray:
    """The values, with 0 where an expression had none or a huge one, as at a whirlpool's eye."""
    return np.where(np.abs(values) < 1e9, values, 0)


@np.errstate(all="ignore")
def value_of(expression: str, group: Group, owner: str = "") -> Any:
    """An expression's (n,) values, or one for all."""
    return _parse(expression).formula(group.owned_by(f"{group.owner}/{owner}/{expression}"))


# Parsing.


class _Parsed(NamedTuple):
    formula: _Formula
    sensors: tuple[str, ...]


@lru_cache(maxsize=4096)
def _parse(text: str) -> _Parsed:
    """Raises ValueError, with the fix, for anything but an expression."""
    if len(text) > _MAX_CHARACTERS:
        raise ValueError(f"a condition has at most {_MAX_CHARACTERS} characters. Split it up.")
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(" ".join(text.lower().split()), mode="eval")
    except (SyntaxError, ValueError):
        raise ValueError(f"{text!r} cannot be read as a condition. {_GRAMMAR}") from None
    nodes = [node for node in ast.walk(tree) if isinstance(node, ast.expr)]
    if len(nodes) > _MAX_PARTS:
        raise ValueError(f"a condition has at most {_MAX_PARTS} parts. Split it up.")
    functions = [node.func for node in nodes if isinstance(node, ast.Call)]
    words = [node.id for node in nodes if isinstance(node, ast.Name) and node not in functions]
    sensors = [word for word in dict.fromkeys(words) if normalise_key(word) not in _TRUTH_VALUES]
    return _Parsed(_formula(tree.body), tuple(sensors))


def _formula(node: ast.AST) -> _Formula:
    match node:
        case ast.Constant(value=int() | float() as number):
            return lambda group: float(number)
        case ast.Name(id=word) if normalise_key(word) in _TRUTH_VALUES:
            truth = _TRUTH_VALUES[normalise_key(word)]
            return lambda group: truth
        case ast.Name(id=sensor):
            return lambda group: group.reading(sensor)
        case ast.Call(func=ast.Name(id=name), args=arguments, keywords=[]) if name in _AGGREGATES:
            return _aggregate(name, arguments)
        case ast.Call(func=ast.Name(id=name), args=arguments, keywords=[]) if name in _FUNCTIONS:
            if len(arguments) != _FUNCTIONS[name].nin:
                raise _wrong_arguments(name)
            return _apply(_FUNCTIONS[name], [_number(argument) for argument in arguments])
        case ast.Call(func=ast.Name(id=name)) if name in _FUNCTIONS or name in _AGGREGATES:
            raise _wrong_arguments(name)
        case ast.BoolOp(op=operator, values=values):
            return _operation(operator, [_formula(value) for value in values])
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            return _apply(np.subtract, [lambda group: 0.0, _number(operand)])
        case ast.UnaryOp(op=operator, operand=operand):
            return _operation(operator, [_formula(operand)])
        case ast.BinOp(left=left, op=operator, right=right):
            return _operation(operator, [_number(left), _number(right)])
        case ast.Compare(left=left, ops=operators, comparators=rest):
            # `a < b < c` means `a < b and b < c`.
            sides = [_formula(side) for side in (left, *rest)]
            links = [_operation(each, sides[at : at + 2]) for at, each in enumerate(operators)]
            return links[0] if len(links) == 1 else _apply(np.logical_and, links)
    raise ValueError(f"this condition has a part that is not allowed. {_GRAMMAR}")


def _number(node: ast.AST) -> _Formula:
    """A formula that gives 1 for true and 0 for false, since NumPy will not subtract those."""
    formula = _formula(node)
    return lambda group: np.multiply(formula(group), 1.0)


def _operation(operator: ast.AST, operands: list[_Formula]) -> _Formula:
    if type(operator) not in _OPERATORS:
        raise ValueError(f"this condition has an operator that is not allowed. {_GRAMMAR}")
    return _apply(_OPERATORS[type(operator)], operands)


def _apply(function: np.ufunc, operands: list[_Formula]) -> _Formula:
    """A function of one operand or two. More are combined from the left, as in `a or b or c`."""
    last = operands[-1]
    if len(operands) == 1:
        return lambda group: function(last(group))
    first = operands[0] if len(operands) == 2 else _apply(function, operands[:-1])
    return lambda group: function(first(group), last(group))


def _aggregate(name: str, arguments: list[ast.expr]) -> _Formula:
    if len(arguments) != 1:
        raise _wrong_arguments(name)
    argument = _number(arguments[0])

    def over_everyone(everyone: Group) -> Any:
        return _AGGREGATES[name](np.broadcast_to(argument(everyone), len(everyone)))

    return lambda group: group.once(over_everyone, over_everyone)


def _wrong_arguments(function: str) -> ValueError:
    takes = "two numbers" if function in ("min", "max") else "one number"
    return ValueError(f"in a condition, {function}( ) takes {takes}.")
