"""Conditions such as `hunger > 0.5 and not sees_threat`. They are parsed, never run as Python."""

import ast
import warnings
from collections.abc import Callable
from functools import lru_cache, reduce
from typing import Annotated, Any

import numpy as np
from pydantic import AfterValidator

from orndroids.core.errors import suggest
from orndroids.core.settings import normalise_key
from orndroids.sensors.readings import SENSORS
from orndroids.steering.group import Group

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
_GRAMMAR = "Use sensors, numbers, + - * /, < <= > >= == !=, and, or, not and brackets."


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
        case ast.Name(id=word) if normalise_key(word) in ("true", "false"):
            return lambda group: normalise_key(word) == "true"
        case ast.Name(id=word):
            for name in SENSORS:
                if normalise_key(name) == normalise_key(word):
                    return lambda group: group.sense(name)
            raise ValueError(f'there is no sensor "{word}". {suggest(word, SENSORS)}')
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
def parse(text: str) -> Formula:
    """Raises ValueError, with the mend, for anything but a condition."""
    if len(text) > MAX_CHARACTERS:
        raise ValueError(f"a condition has at most {MAX_CHARACTERS} characters. Split it up.")
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(" ".join(text.lower().split()), mode="eval")
    except (SyntaxError, ValueError):
        raise ValueError(f"{text!r} cannot be read as a condition. {_GRAMMAR}") from None
    if sum(isinstance(node, ast.expr) for node in ast.walk(tree)) > 100:
        raise ValueError("a condition has at most 100 parts. Split it up.")
    return _formula(tree.body)


def holds(condition: str, group: Group) -> np.ndarray:
    """(n,) whether a condition is true of each Orn."""
    formula = parse(condition)
    with np.errstate(all="ignore"):
        truth = np.asarray(formula(group), bool)
    return truth if truth.ndim else np.full(len(group), truth)


def _checked(text: str) -> str:
    parse(text)
    return text


Condition = Annotated[str, AfterValidator(_checked)]
