"""Reading an expression into a tree of terms. Python's parser splits the text, and runs none."""

import ast
import math
import warnings
from collections.abc import Iterator
from functools import lru_cache, reduce
from itertools import islice, pairwise
from typing import Any, NamedTuple

import numpy as np

from orndroids.base.errors import suggest
from orndroids.base.settings import normalise_key

_MAX_CHARACTERS = 300
_MAX_PARTS = 100
_MAX_TERMS = 1000  # The middle of `a < b < c` is used twice, which nesting would multiply.
_TRUTH_VALUES = {"true": True, "false": False}

# Operators and functions, with the names that NumPy has for them.
_OPERATORS: dict[type, str] = {
    ast.And: "logical_and",
    ast.Or: "logical_or",
    ast.Lt: "less",
    ast.LtE: "less_equal",
    ast.Gt: "greater",
    ast.GtE: "greater_equal",
    ast.Eq: "equal",
    ast.NotEq: "not_equal",
    ast.Add: "add",
    ast.Sub: "subtract",
    ast.Mult: "multiply",
    ast.Div: "divide",
    ast.Mod: "mod",
}
_OF_ONE = "abs", "sign", "floor", "ceil", "sqrt", "exp", "log", "sin", "cos", "tan", "tanh"
_FUNCTIONS = {name: (name, 1) for name in _OF_ONE} | {
    "round": ("rint", 1),
    "atan2": ("arctan2", 2),
    "min": ("minimum", 2),
    "max": ("maximum", 2),
    "clamp": ("clamp", 3),
}
OVER_ALL = "count", "total", "mean"
OVER_NEIGHBOURS = "sum_near", "mean_near", "min_near", "max_near"
PAIR_NAMES = "distance", "dx", "dy", "dz"  # Unless the scene has a sensor of that name.

_CALLS = [*_FUNCTIONS, *OVER_ALL, *OVER_NEIGHBOURS]
_GRAMMAR = (
    "Use sensors, numbers, + - * / // % **, < <= > >= == !=, and, or, not, A if B else C, "
    f"brackets, and the functions {', '.join(_CALLS)}."
)
# What people write who know another language.
_INSTEAD_OF_FUNCTION = {
    "random": "The sensor chance is a draw between 0 and 1.",
    "sum": "Use total(VALUE) over all Orns, or sum_near(VALUE, RADIUS) over neighbours.",
    "count_near": "To count neighbours, add up a condition, as in sum_near(other.speed > 1, 2).",
}
_INSTEAD_OF_OPERATOR: dict[type, str] = {
    ast.BitXor: "For a power, write **.",
    ast.BitAnd: 'For &, write "and".',
    ast.BitOr: 'For |, write "or".',
}
_ONLY_FOR_PAIRS = (
    "means something only in the first part of sum_near, mean_near, min_near or max_near, as in "
    "sum_near(other.speed / distance, 2), and in a pair's toward and match."
)


class Term(NamedTuple):
    """A part of an expression."""

    # "number", "sensor", "other" (the neighbour's sensor), "pair" (one of the PAIR_NAMES), one of
    # OVER_ALL or OVER_NEIGHBOURS, or else the name of a NumPy function.
    kind: str
    operands: tuple["Term", ...] = ()
    value: Any = None  # The number, or the name.

    def walk(self) -> Iterator["Term"]:
        """Itself, and every term within it."""
        yield self
        for operand in self.operands:
            yield from operand.walk()


ZERO = Term("number", value=0.0)


@lru_cache(maxsize=4096)
def parse(text: str, of_pair: bool = False) -> Term:
    """Raises ValueError, with the fix, for anything but an expression.

    One that is `of_pair` is about an Orn and a neighbour, as within `sum_near`.
    """
    if len(text) > _MAX_CHARACTERS:
        raise ValueError(f"an expression has at most {_MAX_CHARACTERS} characters. Split it up.")
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(" ".join(text.lower().split()), mode="eval")
    except (SyntaxError, ValueError):
        raise ValueError(f"{text!r} cannot be read as an expression. {_GRAMMAR}") from None
    if sum(isinstance(node, ast.expr) for node in ast.walk(tree)) <= _MAX_PARTS:
        term = _term(tree.body, of_pair)
        if not any(islice(term.walk(), _MAX_TERMS, None)):
            return term
    raise ValueError(f"an expression has at most {_MAX_PARTS} parts. Split it up.")


def misplaced(name: str) -> str:
    """If a name that is no sensor's belongs in an expression of a pair, a sentence on that."""
    if name == "other":
        return f"other.NAME {_ONLY_FOR_PAIRS}"
    return f"It {_ONLY_FOR_PAIRS}" if name in PAIR_NAMES else ""


def _term(node: ast.AST, of_pair: bool) -> Term:
    def terms(*nodes: ast.AST) -> tuple[Term, ...]:
        return tuple(_term(each, of_pair) for each in nodes)

    match node:
        case ast.Constant(value=int() | float() as number):
            return Term("number", value=float(number))
        case ast.Constant(value=str()):
            fix = "To ask for a state or a tribe, write is_NAME, such as is_sick."
            raise ValueError(f"text in quotes is not allowed in an expression. {fix}")
        case ast.Name(id=word) if normalise_key(word) in _TRUTH_VALUES:
            return Term("number", value=_TRUTH_VALUES[normalise_key(word)])
        case ast.Name(id=name):
            return Term("pair" if of_pair and name in PAIR_NAMES else "sensor", value=name)
        case ast.Attribute(value=ast.Name(id="other"), attr=name):
            if not of_pair:
                raise ValueError(f"other.{name} {_ONLY_FOR_PAIRS}")
            return Term("other", value=name)
        case ast.Attribute(value=ast.Name(id=word), attr=name) if of_pair:
            fix = f"Write other.{name} for the neighbour's, or {name} for the Orn's own."
            raise ValueError(f"{word}.{name} is not allowed. {fix}")
        case ast.Call(func=ast.Name(id=name)):
            return _call(name, node, of_pair)
        case ast.IfExp(test=test, body=then, orelse=otherwise):
            return Term("where", terms(test, then, otherwise))
        case ast.BoolOp(op=operator, values=values):
            return _chain(_operator(operator), terms(*values))
        case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int() | float() as number)):
            return Term("number", value=np.subtract(0.0, float(number)))
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            return Term("subtract", (ZERO, *terms(operand)))
        case ast.UnaryOp(op=ast.UAdd(), operand=operand):
            return Term("add", (ZERO, *terms(operand)))
        case ast.UnaryOp(op=ast.Not(), operand=operand):
            return Term("equal", (ZERO, *terms(operand)))
        case ast.BinOp(left=left, op=ast.FloorDiv(), right=right):
            return Term("floor", (Term("divide", terms(left, right)),))
        case ast.BinOp(left=left, op=ast.Pow(), right=right):
            return _power(*terms(left, right))
        case ast.BinOp(left=left, op=operator, right=right):
            return Term(_operator(operator), terms(left, right))
        case ast.Compare(left=left, ops=operators, comparators=rest):
            # `a < b < c` means `a < b and b < c`.
            links = map(Term, map(_operator, operators), pairwise(terms(left, *rest)))
            return _chain("logical_and", tuple(links))
    raise ValueError(f"this expression has a part that is not allowed. {_GRAMMAR}")


def _operator(operator: ast.AST) -> str:
    if type(operator) not in _OPERATORS:
        fix = _INSTEAD_OF_OPERATOR.get(type(operator), _GRAMMAR)
        raise ValueError(f"this expression has an operator that is not allowed. {fix}")
    return _OPERATORS[type(operator)]


def _power(base: Term, exponent: Term) -> Term:
    if base.kind != "number" or exponent.kind != "number":
        return Term("power", (base, exponent))
    try:
        return Term("number", value=math.pow(base.value, exponent.value))
    except (OverflowError, ValueError):
        raise ValueError(f"{base.value:g} ** {exponent.value:g} has no finite value.") from None


def _chain(function: str, operands: tuple[Term, ...]) -> Term:
    """Combine them from the left, as in `a or b or c`."""
    return reduce(lambda left, right: Term(function, (left, right)), operands)


def _call(name: str, call: ast.Call, of_pair: bool) -> Term:
    if name not in _CALLS:
        fix = _INSTEAD_OF_FUNCTION.get(name) or suggest(name, _CALLS)
        raise ValueError(f"the function {name}( ) is not allowed. {fix}")
    if name in OVER_NEIGHBOURS:
        return _over_neighbours(name, call, of_pair)
    function, count = _FUNCTIONS.get(name, (name, 1))
    if len(call.args) != count or call.keywords:
        takes = "one number", "two numbers", "three numbers: a value, the least and the most"
        raise ValueError(f"in an expression, {name}( ) takes {takes[count - 1]}.")
    operands = tuple(_term(each, of_pair and name not in OVER_ALL) for each in call.args)
    if name == "clamp":
        return Term("minimum", (Term("maximum", operands[:2]), operands[2]))
    return Term(function, operands)


def _over_neighbours(name: str, call: ast.Call, of_pair: bool) -> Term:
    if of_pair:
        raise ValueError(
            f"{name}( ) cannot stand inside another expression over neighbours. "
            "Set a variable to it with an action, and read that as NAME or other.NAME."
        )
    if len(call.args) != 2 or call.keywords:
        raise ValueError(f"{name}( ) takes a value and a radius, as in {name}(other.speed, 2).")
    value, radius = _term(call.args[0], True), _term(call.args[1], False)
    if radius.kind == "number" and radius.value <= 0:
        raise ValueError(f"the radius of {name}( ) must be above 0.")
    return Term(name, (value, radius))
