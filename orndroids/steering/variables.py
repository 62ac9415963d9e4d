"""Actions that change variables."""

from typing import Annotated

import numpy as np
from pydantic import AfterValidator

from orndroids.core.settings import Reference, setting
from orndroids.sensors.expressions import Amount, evaluate
from orndroids.steering.actions import Action
from orndroids.tick.group import Group


class _VariableReference(Reference):
    role = "variable"


VariableName = Annotated[str, AfterValidator(lambda name: _VariableReference(name))]


class Set(Action):
    """Give a variable a value. A global takes that of the Orn with the lowest id."""

    variable: VariableName = setting(..., "A name in `variables` or `globals`.")
    to: Amount = setting(..., "A number or an expression.")

    def act(self, group: Group) -> None:
        values = evaluate(self.to, group, self.variable)
        if self.variable in group.globals:
            group.set_global(self.variable, values[np.argmin(group.id)])
        else:
            group.remember(self.variable, values)


class Add(Action):
    """Add to a variable. A global gets the sum over all who do so."""

    variable: VariableName = setting(..., "A name in `variables` or `globals`.")
    amount: Amount = setting("1", "A number or an expression. With `* dt`, it is a rate.")

    def act(self, group: Group) -> None:
        amounts = evaluate(self.amount, group, self.variable)
        if self.variable in group.globals:
            total = np.sum(amounts, dtype=float)
            group.set_global(self.variable, group.globals[self.variable] + total)
        else:
            group.remember(self.variable, group.recall(self.variable) + amounts)
