"""docs/reference/expressions.md. Its examples' values are worked out by the real evaluator."""

from collections.abc import Iterator

from orndroids.senses import grammar
from orndroids.senses.expressions import _formula_of
from orndroids.senses.sensors import SensorNames
from tests.manual.markdown import joined, prose, table

OPENING = """\
# Expressions

An expression gives a number for each Orn, such as `1 - hunger`. It is made of numbers,
[sensors](#sensors), [operators](#operators) and [functions](#functions). It may also range
[over all Orns](#over-all-orns), or [over neighbours](#over-neighbours).

A condition is an expression that is true or false, such as `hunger > 0.5 and not sees_threat`.
`true` counts as 1 and `false` as 0, and any number but 0 counts as true.

Brains, actions, targets, captions, measures and `look.glow` take expressions. So do
[`Simulation.sense`](python.md#simulationsense) and [`Group.sense`](python.md#groupsense).
The text is parsed, and is never run as Python.
"""

# Each is a form, its meaning and an example.
OPERATORS = [
    ("`a ** b`", "Power", "2 ** 3"),
    ("`-a`", "Negative", "-2 ** 2"),
    ("`a * b`, `a / b`", "Product and quotient", "7 / 2"),
    ("`a // b`, `a % b`", "Quotient rounded down, and remainder", "-7 % 3"),
    ("`a + b`, `a - b`", "Sum and difference", "1 + 2 * 3"),
    ("`<`, `<=`, `>`, `>=`, `==`, `!=`", "Comparisons, which may be chained", "1 < 2 < 3"),
    ("`not a`", "True if `a` is false", "not 5"),
    ("`a and b`", "True if both are", "2 and 3"),
    ("`a or b`", "True if either is", "0 or 3"),
    ("`a if condition else b`", "One of two values", "10 if 1 > 2 else 20"),
]
# By name: the arguments, the meaning, and the arguments of an example.
FUNCTIONS = {
    "abs": ("a", "Size, without the sign", "-2"),
    "sign": ("a", "-1, 0 or 1", "-2"),
    "floor": ("a", "Rounded down", "2.7"),
    "ceil": ("a", "Rounded up", "2.1"),
    "round": ("a", "The nearest whole number. Halves go to the even one.", "2.5"),
    "sqrt": ("a", "Square root", "9"),
    "exp": ("a", "e to this power", "1"),
    "log": ("a", "Natural logarithm", "10"),
    "sin": ("a", "Sine, of radians", "1"),
    "cos": ("a", "Cosine, of radians", "0"),
    "tan": ("a", "Tangent, of radians", "1"),
    "tanh": ("a", "Hyperbolic tangent, which levels off at -1 and 1", "2"),
    "atan2": ("y, x", "The angle of a point, in radians", "1, 0"),
    "min": ("a, b", "The smaller", "2, 5"),
    "max": ("a, b", "The larger", "2, 5"),
    "clamp": ("a, least, most", "`a`, kept within limits", "7, 0, 1"),
}
OVER_ALL = {
    "count": ("CONDITION", "How many Orns it is true of", "count(is_sick)"),
    "total": ("VALUE", "The sum", "total(hunger)"),
    "mean": ("VALUE", "The mean", "speed > mean(speed)"),
}
OVER_NEIGHBOURS = {  # The meaning, and the value with nobody near.
    "sum_near": ("The sum", "0"),
    "mean_near": ("The mean", "0"),
    "min_near": ("The least", "Infinity"),
    "max_near": ("The most", "Minus infinity"),
}
PAIR_NAMES = {
    "distance": "How far away the neighbour is, the short way round a wrapping world",
    "dx": "The offset to the neighbour along x",
    "dy": "The same along y",
    "dz": "The same along z",
}
RECIPES = {
    "How many of the sick are close": "sum_near(other.is_sick, 1.5)",
    "The share of its neighbours who are tribe-mates": "mean_near(other.tribe == tribe, 3)",
    "The distance to the nearest red": "min_near(distance if other.is_red else 99, 10)",
    "Whether it is the eldest around": "id < min_near(other.id, 5)",
    "Catching a cold twice a second from each": (
        "chance < 1 - exp(-2 * dt * sum_near(other.is_sick, 1))"
    ),
}
SUBJECTS = "VARIABLE", "GLOBAL", "SCENT", "PLACE", "TRIBE", "STATE"

ENDING = f"""\
## Rules

- Sensors read the start of the tick. Only `time_in_state` and an Orn's own variables change
  within it.
- Each expression has its own `chance`, and so has each way out that a Python state yields.
  Over neighbours, `chance` is one draw for the Orn, and not one for each neighbour.
- Case does not matter. A space or a hyphen in a name is written `_`.
- There is no text in quotes. Ask for a state or a tribe with `is_NAME`.
- A scene's own variable, global, scent or sensor may be called `id`, `tribe`, `vx`, `vy`, `vz`,
  `pi`, `distance`, `dx`, `dy` or `dz`. The name then means the scene's.

## Limits

- An expression has at most {grammar._MAX_CHARACTERS} characters and {grammar._MAX_PARTS} parts.
  To split a longer one, [`set`](keys.md#set) a variable to a part of it.
- Functions over neighbours do not nest. Set a variable to the inner one, and read `other.NAME`.
"""


def page() -> str:
    operators = [(form, meaning, _worked(example)) for form, meaning, example in OPERATORS]
    functions, over_all, over_neighbours = [], [], []
    for name in sorted(grammar._FUNCTIONS):  # A new function fails here until it is described.
        arguments, meaning, example = FUNCTIONS[name]
        functions.append((f"`{name}({arguments})`", meaning, _worked(f"{name}({example})")))
    for name in grammar.OVER_ALL:
        argument, meaning, example = OVER_ALL[name]
        over_all.append((f"`{name}({argument})`", meaning, f"`{example}`"))
    for name in grammar.OVER_NEIGHBOURS:
        over_neighbours.append((f"`{name}(VALUE, RADIUS)`", *OVER_NEIGHBOURS[name]))
    in_pairs = [
        ("`other.NAME`", "The neighbour's sensor or variable, at the start of the tick"),
        ("`NAME`", "The Orn's own"),
        *((f"`{name}`", PAIR_NAMES[name]) for name in grammar.PAIR_NAMES),
    ]
    sensors = list(_sensors())
    named = [row for row in sensors if any(subject in row[0] for subject in SUBJECTS)]
    return joined(
        [
            OPENING,
            "## Operators",
            "Those higher in the table are applied first. Brackets change the order.",
            table(("Operator", "Gives", "Example"), operators),
            "## Functions",
            table(("Function", "Gives", "Example"), functions),
            "## Over all Orns",
            "These give one number for the whole scene, as it was at the start of the tick.",
            table(("Function", "Gives", "Example"), over_all),
            "## Over neighbours",
            "These range over every other Orn within RADIUS, of any tribe. "
            "The radius may be an expression too.",
            table(("Function", "Gives", "With nobody near"), over_neighbours),
            "These names can be used in VALUE, and in the `toward` and `match` of "
            "[`pair`](keys.md#pair).",
            table(("Name", "Is"), in_pairs),
            "Here are some uses.",
            table(("For", "Write"), [(use, f"`{text}`") for use, text in RECIPES.items()]),
            "## Sensors",
            "Each is read for one Orn. To add your own, subclass [`Sensor`](python.md#sensor).",
            table(("Sensor", "Reading"), sorted(set(sensors) - set(named))),
            "A scene's own names give it more sensors. A place called `pen` gives `in_pen`.",
            table(("Sensor", "Reading"), named),
            ENDING,
        ]
    )


def _worked(example: str) -> str:
    return f"`{example}` is {float(_formula_of(example)(None)):.3g}"


def _sensors() -> Iterator[tuple[str, str]]:
    for name, meaning, make in SensorNames({}, *([subject] for subject in SUBJECTS)).entries():
        if make().is_built_in():
            yield f"`{name}`", prose(meaning)
