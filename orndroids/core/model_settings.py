"""The keys, of the look or of a tribe, that give Orns a body from a model file."""

from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from orndroids.core.paths import File
from orndroids.core.settings import KeyProblem, Settings, setting


def _read_axis(given: Any) -> str:
    axis = str(given).lower().replace(" ", "").replace("−", "-").rjust(2, "+")
    if axis not in ("+x", "-x", "+y", "-y", "+z", "-z"):
        raise ValueError('must be an axis: "+x", "-x", "+y", "-y", "+z" or "-z".')
    return axis


Axis = Annotated[str, BeforeValidator(_read_axis)]
ClipName = Annotated[str, Field(max_length=200, coerce_numbers_to_str=True)]


class ModelSettings(Settings):
    """A model file, and how to turn, size, colour and animate it."""

    model: File | None = setting(
        None, "A glTF, GLB, OBJ or STL file to draw as the body, relative to the scene file."
    )
    model_forward: Axis | None = setting(
        None, 'The axis that the model faces along. Omitted: "+z", or "-y" if z is up.'
    )
    model_up: Axis | None = setting(None, 'The model\'s up. Omitted: "+y", or "+z" in an STL.')
    model_scale: float | None = setting(
        None, "The model's length, in body lengths. Omitted: 1.", ge=0.01, le=100
    )
    model_tint: float | None = setting(
        None,
        "How much of the Orn's colour the model takes. Omitted: none if it has its own.",
        ge=0,
        le=1,
    )
    model_clip: ClipName | None = setting(
        None, 'The animation played while moving, or "none". Omitted: a run, a flight or the first.'
    )
    model_idle: ClipName | None = setting(
        None, 'The animation played at rest, or "none". Omitted: one named like "idle".'
    )
    model_stride: float | None = setting(
        None,
        "Model lengths travelled in one turn of the clip. Omitted: to suit the clip.",
        ge=0.01,
        le=1e4,
    )

    @model_validator(mode="after")
    def _check_axes(self) -> Self:
        if self.model_forward and self.model_up and self.model_forward[1] == self.model_up[1]:
            raise KeyProblem(("model_up",), "model_forward is along this axis too. Change one.")
        return self

    def model_keys(self) -> dict[str, Any]:
        """Those of these keys that have a value."""
        return {k: v for k in ModelSettings.model_fields if (v := getattr(self, k)) is not None}

    def over(self, look: "ModelSettings") -> "ModelSettings":
        """A tribe's keys, and the look's for the rest, unless those are about another file."""
        another = self.model and look.model and self.model != look.model
        keys = ({} if another else look.model_keys()) | self.model_keys()
        return ModelSettings.model_construct(**keys)
