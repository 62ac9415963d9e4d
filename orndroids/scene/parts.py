"""Small parts of a scene: ramps, the names of its variables, and its key bindings."""

import keyword
import re
from typing import Annotated, Self

from pydantic import AfterValidator, ValidationError, field_validator, model_validator

from orndroids.core.errors import suggest
from orndroids.core.settings import KeyProblem, Settings, problems, setting
from orndroids.scene.keys import spelling_in, with_changes
from orndroids.scene.tribes import TRAIT_NUMBERS, Traits

_KEY = re.compile(r"[a-gi-z0-9]|f[1-9]|f10|enter|space|up|down|left|right")


class Ramp(Settings):
    """Brings one of the tribes' numbers from a starting value to the scene's, at an even rate."""

    key: str = setting(..., 'Such as "alignment.radius".')
    start: float = setting(..., "Its value at time 0.")
    seconds: float = setting(..., "When it reaches the scene's value.", unit="s", gt=0, le=1e9)

    @field_validator("key")
    @classmethod
    def _respell_key(cls, key: str) -> str:
        if (known := spelling_in(dict.fromkeys(TRAIT_NUMBERS), key)) not in TRAIT_NUMBERS:
            raise ValueError(f"cannot be ramped. {suggest(key, TRAIT_NUMBERS)}")
        return known

    @model_validator(mode="after")
    def _check_start(self) -> Self:
        try:
            Traits.model_validate(with_changes({}, {self.key: self.start}))
        except ValidationError as error:
            raise KeyProblem(("start",), problems(error)[0][1]) from None
        return self


def _sensor_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z]\w{0,59}", name, re.ASCII) or keyword.iskeyword(name.lower()):
        raise ValueError("conditions cannot read this name. Use one word, such as pollen_load.")
    return name


def _key_name(name: str) -> str:
    if not _KEY.fullmatch(name := name.strip().lower()):
        raise ValueError(
            "this key cannot be bound. Use a letter other than H, a digit, F1 to F10, "
            "enter, space, up, down, left or right."
        )
    return name


SensorName = Annotated[str, AfterValidator(_sensor_name)]
KeyName = Annotated[str, AfterValidator(_key_name)]
