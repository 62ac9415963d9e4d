"""Expressions such as `hunger > 0.5`. None is run as Python.

Each term of one (see grammar.py) becomes a function of a group. That function gives an array with
a value for each Orn, or one value for all. What depends on both an Orn and its neighbour becomes a
`Program` instead, which runs inside the search for neighbours.
"""

from collections.abc import Callable
from functools import lru_cache, partial
from numbers import Real
from operator import attrgetter
from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import AfterValidator, BeforeValidator

from orndroids.base.settings import MIN_LENGTH, Reference
from orndroids.flock import programs
from orndroids.flock.programs import FARTHEST, FIRST_FREE, FORCE, Operation, Program, run_program
from orndroids.orns.group import Group
from orndroids.senses.grammar import OVER_ALL, OVER_NEIGHBOURS, PAIR_NAMES, ZERO, Term, parse

# These give one number for the whole scene, as it was at the start of the tick.
_AGGREGATES: dict[str, Callable[[np.ndarray], Any]] = {
    "count": np.count_nonzero,
    "total": np.sum,
    "mean": lambda values: np.sum(values) / np.float64(len(values)),
}
_COMBINATIONS = {
    "sum_near": programs.SUM,
    "mean_near": programs.MEAN,
    "min_near": programs.MIN,
    "max_near": programs.MAX,
}
# The functions that take truth values as they are.
_COMPARISONS = "equal", "not_equal", "less", "less_equal", "greater", "greater_equal"
_LOGICAL = "logical_and", "logical_or", "where", *_COMPARISONS

_Formula = Callable[[Group], Any]


# Expressions in settings.


class ExpressionText(Reference):
    """The text of an expression. The scene checks that the sensors which it names exist."""

    of_pair: ClassVar[bool] = False

    def names(self) -> dict[str, str]:
        terms = parse(self, self.of_pair).walk()
        return {term.value: "sensor" for term in terms if term.kind in ("sensor", "other")}

    def searches(self) -> list[tuple[Term, ...]]:
        """The value and the radius of each search for neighbours in it."""
        terms = parse(self, self.of_pair).walk()
        return [term.operands for term in terms if term.kind in OVER_NEIGHBOURS]


class _PairText(ExpressionText):
    of_pair = True


def read_expression(text: str) -> str:
    parse(text, False)
    return ExpressionText(text)


def _read_pair_expression(text: str) -> str:
    parse(text, True)
    return _PairText(text)


def _number_as_text(given: Any) -> Any:
    return str(given) if isinstance(given, Real) else given


_OR_NUMBER = BeforeValidator(_number_as_text, str | float)
Condition = Annotated[str, AfterValidator(read_expression)]
Amount = Annotated[Condition, _OR_NUMBER]  # A number, or an expression that gives one.
# The same for an Orn and a neighbour, which may use `other.NAME` and `distance`.
PairAmount = Annotated[str, AfterValidator(_read_pair_expression), _OR_NUMBER]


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
    return _formula_of(expression)(group.owned_by(f"{group.owner}/{owner}/{expression}"))


@np.errstate(all="ignore")
def pair_force(toward: str, match: str, radius: str, group: Group) -> np.ndarray:
    """(n, 3) sums of `toward` × the unit offset and `match` × the difference in velocity."""
    return _force_formula(toward, match, radius)(group.owned_by(f"{group.owner}/pair"))


def count_tribe_mates(group: Group, radius: float) -> np.ndarray:
    """(n,) `sum_near(other.tribe == tribe, radius)`, whatever the scene means by `tribe`."""
    return _SAME_TRIBE.run(group, programs.SUM, radius).astype(np.int64)


# From terms to functions.


@lru_cache(maxsize=4096)
def _formula_of(text: str) -> _Formula:
    return _formula(parse(text, False))


@lru_cache(maxsize=1024)
def _force_formula(toward: str, match: str, radius: str) -> _Formula:
    return _over_neighbours(FORCE, (parse(toward, True), parse(match, True)), parse(radius, False))


def _formula(term: Term) -> _Formula:
    kind, operands, value = term
    if kind == "number":
        return lambda group: value
    if not operands:  # A neighbour's sensor is read like any other, of the group of all the Orns.
        return lambda group: group.reading(value)
    if kind in OVER_ALL:
        return _aggregate(kind, _number(operands[0]))
    if kind in OVER_NEIGHBOURS:
        return _over_neighbours(_COMBINATIONS[kind], operands[:1], operands[1])
    function = getattr(np, kind)
    parts = list(map(_formula if kind in _LOGICAL else _number, operands))
    if len(parts) == 2:
        left, right = parts
        return lambda group: function(left(group), right(group))
    return lambda group: function(*[part(group) for part in parts])


def _number(term: Term) -> _Formula:
    """A formula that gives 1 for true and 0 for false, since NumPy will not subtract those."""
    formula = _formula(term)
    if term is ZERO:  # As a plain float, it leaves the negative of a float32 a float32.
        return formula
    if term.kind == "number":
        number = np.float64(term.value)
        return lambda group: number
    if term.operands and term.kind not in (*_LOGICAL, *OVER_ALL):  # It gives floats already.
        return formula
    return lambda group: np.multiply(formula(group), 1.0)


def _aggregate(name: str, argument: _Formula) -> _Formula:
    def over_everyone(everyone: Group) -> Any:
        return _AGGREGATES[name](np.broadcast_to(argument(everyone), len(everyone)))

    return lambda group: group.once(over_everyone, over_everyone)


# Over neighbours.


def _over_neighbours(combine: int, values: tuple[Term, ...], radius: Term) -> _Formula:
    reach = _formula(radius)
    compiled = lru_cache(maxsize=None)(partial(_PairFormula, values))

    def formula(group: Group) -> np.ndarray:
        return compiled(group.sensor_names.pair_names).run(group, combine, reach(group))

    return formula


class _PairFormula:
    """One value for each pair, or a force's two. Of the PAIR_NAMES, it has only `pair_names`.

    A part that depends on only one of the two Orns is worked out once for each Orn, by NumPy, and
    is an input of the program, which `reader` gives. The rest are its instructions.
    """

    def __init__(
        self,
        values: tuple[Term, ...],
        pair_names: tuple[str, ...],
        reader: Callable[[Term], _Formula] = _formula,
    ) -> None:
        self._pair_names = pair_names
        roles = "pair", "number", "sensor", "other", "step"
        self._terms: dict[str, list[Term]] = {role: [] for role in roles}
        results = [self._add(value) for value in values]
        _, numbers, own, others, steps = self._terms.values()
        register = {term: at for at, term in enumerate(numbers + own + others + steps, FIRST_FREE)}
        for name in pair_names:
            register[Term("pair", value=name)] = programs.DISTANCE + PAIR_NAMES.index(name)
        instructions = np.zeros((len(steps), 4), np.int64)
        for row, step in zip(instructions, steps, strict=True):
            row[0] = Operation[step.kind]
            row[1 : 1 + len(step.operands)] = [register[each] for each in step.operands]

        is_force = len(values) == 2
        self._program = Program(
            constants=np.array([term.value for term in numbers], float),
            own_inputs=len(own),
            instructions=instructions,
            result=register[results[0]],
            matching=register[results[1]] if is_force and results[1].value != 0 else -1,
            needs_distance=any(term.value == "distance" for term in self._terms["pair"]),
            needs_offsets=any(term.value != "distance" for term in self._terms["pair"]),
        )
        self._own, self._others = list(map(reader, own)), list(map(reader, others))

    def _depends_on(self, term: Term) -> set[str]:
        """Which of "sensor", "other" and "pair" it has."""
        if term.kind == "pair" and term.value not in self._pair_names:
            return {"sensor"}
        if term.kind == "number" or term.kind in OVER_ALL:
            return set()
        return set().union(*map(self._depends_on, term.operands)) if term.operands else {term.kind}

    def _add(self, term: Term) -> Term:
        """List a term after its operands, once. Returns it as it is listed."""
        depends_on = self._depends_on(term)
        if term.kind == "number":
            role = "number"
        elif depends_on <= {"sensor"}:
            role = "sensor"
        elif depends_on == {"other"}:
            role = "other"
        elif not term.operands:
            role = "pair"
        else:
            term = _for_kernel(term)
            role, term = "step", term._replace(operands=tuple(map(self._add, term.operands)))
        if term not in self._terms[role]:
            self._terms[role].append(term)
        return term

    def run(self, group: Group, combine: int, radius: Any) -> np.ndarray:
        """The combined values of each Orn's pairs, within one `radius` for all, or (n,) radii."""
        everyone = group.everyone()
        inputs = np.zeros((1 + len(self._own) + len(self._others), len(everyone)))
        for at, formula in enumerate(self._own, 1):
            inputs[at][group.rows] = formula(group)
        for at, formula in enumerate(self._others, 1 + len(self._own)):
            inputs[at] = formula(everyone)
        inputs[0] = -1  # Those outside the group look for nobody.
        inputs[0][group.rows] = radius
        grid, velocity = group.grid(_grid_width(radius)), everyone.bodies.velocity
        return run_program(self._program, combine, grid, inputs, velocity).take(group.rows, 0)


def _grid_width(radius: Any) -> float:
    """One that suits nearly everyone, so that a few far-sighted Orns slow nobody down."""
    if getattr(radius, "ndim", 0):
        radii = np.sort(radius[radius > 0])
        radius = radii[len(radii) * 9 // 10] if len(radii) else 0
    return min(float(radius), FARTHEST) if radius > MIN_LENGTH else MIN_LENGTH


def _for_kernel(term: Term) -> Term:
    """The same function, in the kernel's quickest instructions."""
    x, power = term.operands[0], term.operands[-1].value
    if term.kind == "cos":
        return Term("sin", (Term("add", (x, Term("number", value=np.pi / 2))),))
    if term.kind == "ceil":
        return Term("subtract", (ZERO, Term("floor", (Term("subtract", (ZERO, x)),))))
    has_powers = any(part.kind == "power" for part in x.walk())  # Those would multiply the terms.
    if term.kind == "power" and power in range(2, 13) and not has_powers:
        lower = x if power == 2 else Term("power", (x, Term("number", value=power - 1)))
        return Term("multiply", (lower, x))
    return term


_SAME_TRIBE = _PairFormula(
    (parse("other.tribe == tribe", True),), (), lambda _: attrgetter("tribe")
)
