"""How a scene is shown: the `[look]` and `[room]` tables, and the keys of a body's model."""

from collections.abc import Mapping
from numbers import Real
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from orndroids.base.errors import InputError
from orndroids.base.paths import File
from orndroids.base.settings import KeyProblem, Point, Reference, Settings, normalise_key, setting

Shape = Literal["arrow", "bird", "fish", "walker", "insect", "dot", "person", "dog", "hawk"]
CameraMode = Literal["orbit", "follow", "chase", "eyes", "tour", "timeline"]
ProjectionName = Literal["perspective", "cubemap", "equirect", "fisheye", "cube"]
ThemeName = Literal["default", "dusk", "marsh", "deep-sea", "meadow", "light", "night"]
StereoMode = Literal["anaglyph", "side-by-side", "top-bottom", "interlaced", "quad-buffer"]
COLOURINGS = "tribe", "state", "speed", "heading"
GLOW = "look.glow"  # the key in a frame's `extra` of an expression's values
MAX_GLOW = 4


def _read_axis(given: Any) -> str:
    axis = str(given).lower().replace(" ", "").replace("−", "-").rjust(2, "+")
    if axis not in ("+x", "-x", "+y", "-y", "+z", "-z"):
        raise ValueError('must be an axis: "+x", "-x", "+y", "-y", "+z" or "-z".')
    return axis


Axis = Annotated[str, BeforeValidator(_read_axis)]
ClipName = Annotated[str, Field(max_length=200, coerce_numbers_to_str=True)]


class BodyModelSettings(Settings):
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
        values = {key: getattr(self, key) for key in BodyModelSettings.model_fields}
        return {key: value for key, value in values.items() if value is not None}

    def over(self, look: "BodyModelSettings") -> "BodyModelSettings":
        """A tribe's keys laid over the look's. The look's are ignored if it has another file."""
        keys = self.model_keys()
        if not self.model or look.model in (None, self.model):
            keys = look.model_keys() | keys
        return BodyModelSettings.model_construct(**keys)


class _Colouring(Reference):
    role = "colouring"


class Look(BodyModelSettings):
    """How the scene is drawn. None of it changes the flight."""

    theme: ThemeName = setting("default", "The sky, light and palette.")
    shape: Shape = setting("arrow", "The body of an Orn.")
    colour_by: str = setting(
        "tribe",
        'What an Orn\'s colour shows: "tribe", "state", "speed", "heading", a variable, a sensor, '
        'or a trait such as "motion.max_speed".',
        max_length=100,
    )
    glow: float | str = setting(
        0.0,
        "How brightly an Orn shines, as a number or an expression. 0 is not at all, 1 is fully, "
        f"and up to {MAX_GLOW} widens its halo.",
    )
    legend: bool = setting(True, "Say what the colours mean. Only a window lists tribes.")
    scale: float = setting(
        1.0, "How much larger than life Orns are drawn.", gt=0, le=100, slider=(0.25, 4)
    )
    trails: float = setting(
        0.6, "How long a trail lasts. 0 is none.", unit="s", ge=0, le=600, slider=(0, 5)
    )
    fog: float = setting(0.4, "How far distant Orns fade. 0 is none.", ge=0, le=1, slider=(0, 1))
    contrast: float = setting(
        1.0,
        "Darkens a far flock at dusk. 1 is true to life, and more is darker.",
        ge=0.25,
        le=20,
        slider=(1, 12),
    )
    ground: bool = setting(True, "Draw the ground.")
    shadows: bool = setting(True, "Cast shadows on the ground.")
    origin: bool = setting(True, "Mark the origin with an orange sphere.")
    full_detail: bool = setting(False, "Draw whole bodies however far away they are. Slower.")
    capture_overlays: bool = setting(
        False, "Keep the panel, marks, outlines and captions in the viewer's screenshots and clips."
    )
    from_ground: bool = setting(
        False, "Stand the camera on the ground, from where it pans and zooms after the flock."
    )
    fixed_camera: bool = setting(
        False, "Hold the camera still on the whole world, rather than close in on the flock."
    )
    azimuth: float = setting(
        0.0, "Where the camera starts, to the right of +z.", unit="degrees", ge=-360, le=360
    )
    elevation: float | None = setting(
        None,
        "Where the camera starts, above the level. Omitted: to suit the world.",
        unit="degrees",
        ge=-90,
        le=90,
    )
    zoom: float = setting(1.0, "How close the camera starts. 1 frames the flock.", ge=0.01, le=100)
    field_of_view: float | None = setting(
        None,
        "Of the orbit camera, across the picture's shorter side. Omitted: to suit the world.",
        unit="degrees",
        ge=1,
        le=150,
    )
    pan: Point = setting(
        (0.0, 0.0, 0.0), "Where the camera aims, from the flock's middle, in the flock's radii."
    )

    @field_validator("colour_by")
    @classmethod
    def _respell_colouring(cls, name: str) -> str:
        return normalise_key(name) if normalise_key(name) in COLOURINGS else _Colouring(name)

    @field_validator("glow", mode="before")
    @classmethod
    def _check_glow(cls, given: Any) -> Any:
        """The scene reads an expression, since only it knows the names."""
        if isinstance(given, str) or (isinstance(given, Real) and 0 <= float(given) <= MAX_GLOW):
            return given
        raise ValueError(
            f'must be a number from 0 to {MAX_GLOW}, or an expression such as "is_lit".'
        )

    @property
    def colours_by_number(self) -> bool:
        """Whether `colour_by` names one of a frame's `extra` arrays."""
        return self.colour_by not in COLOURINGS

    def changed(self, changes: Mapping[str, Any]) -> "Look":
        """A copy with keys such as `look.theme` set: all that can change in a recorded flight."""
        values = {normalise_key(key): value for key, value in self.model_dump().items()}
        for key, value in changes.items():
            table, _, name = key.partition(".")
            if normalise_key(table) != "look" or not name:
                raise InputError(f"{key}: a recording has already flown. Only look.* can be set.")
            values[normalise_key(name)] = value
        return Look(**values)


class Room(Settings):
    """How the flock fits into the Cube, or any other room of screens."""

    orn_length: float | None = setting(
        None,
        "How long an Orn is in the room. Omitted: what puts the flock just beyond the walls.",
        unit="m",
        ge=1e-4,
        le=100,
    )
    start: Point | None = setting(
        None, "The place in the world where the viewer's head starts. Omitted: among the flock."
    )
    yaw: float = setting(
        0.0, "How far the room starts turned to the right of −z.", unit="degrees", ge=-360, le=360
    )
    fly_speed: float = setting(
        2.0, "How fast the keys and the sticks fly the room.", unit="m/s", gt=0, le=1000
    )
    head_radius: float = setting(
        0.3, "The space that Orns leave round the visitor's eyes. 0: none.", unit="m", ge=0, le=10
    )
