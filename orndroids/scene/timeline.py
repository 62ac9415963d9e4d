"""A scene's `[[timeline]]` and ramps: their settings, and the Schedule that is made from them.

The Schedule has a track for each key that changes, and gives the values in force at any time as a
Moment. `model_at`, in simulation/model.py, applies those to the model.
"""

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from os.path import isfile
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple, Self

import numpy as np
from pydantic import (
    AfterValidator,
    ValidationError,
    field_serializer,
    field_validator,
    model_validator,
)

from orndroids.base.errors import SceneError, suggest
from orndroids.base.paths import located, map_files, written_path
from orndroids.base.settings import (
    KeyPath,
    KeyProblem,
    Point,
    Reference,
    Settings,
    normalise_key,
    problems,
    setting,
)
from orndroids.base.timeline import (
    SLACK,
    Change,
    Ease,
    Keyframe,
    Plain,
    Progress,
    Timeline,
    Track,
    looped,
)
from orndroids.scene.inputs import model_problems
from orndroids.scene.keys import found_at, spelling_in, with_changes, with_displaced
from orndroids.scene.tribes import TRAIT_NUMBERS, Traits, Tribe
from orndroids.senses.captions import Caption, CaptionText
from orndroids.steering.overrides import Overrides

if TYPE_CHECKING:
    from orndroids.scene.schema import Scene

MAX_CUES = 500
_VALUE_TABLES = {"kind", "uniform", "normal"}  # A table with one of these keys is one value.
_FIXED = re.compile(r"(seed|tickrate|version|keys|ramps|timeline)(\..*)?|tribes(\.\d+(\.name)?)?")
_PICTURE = re.compile(r"look\.(?!model$)\w+|tribes\.\d+\.(colour|shape|length)")
_TRIBE = re.compile(r"tribes\.(\d+)\.(.*)")
_CHECKS = 8  # Times within an ease of whole numbers at which the scene is checked.


# The settings.


class _Subject(Reference):
    def names(self) -> dict[str, str]:
        return {} if self == "flock" else {str(self): "tribe"}


class CameraCue(Settings):
    """The `camera` of a timeline's entry. The camera flies a smooth curve through all of them."""

    position: Point = setting(..., "Where the camera is.", unit="units")
    look_at: Annotated[
        Point | str, AfterValidator(lambda to: _Subject(to) if isinstance(to, str) else to)
    ] = setting((0.0, 0.0, 0.0), 'A point, or the middle of a named tribe or of the "flock".')
    fov: float | None = setting(
        None,
        "The field of view across the shorter side. Omitted: the last keyframe's, or 40.",
        unit="°",
        ge=1,
        le=170,
    )
    follow: bool = setting(False, "Measure the position from look_at, and so travel with it.")

    @field_validator("look_at", mode="wrap")
    @classmethod
    def _one_message(cls, given: Any, check: Any) -> Any:
        try:
            return check(given)
        except ValueError:
            raise ValueError('must be a point [x, y, z], a tribe\'s name or "flock".') from None

    @model_validator(mode="after")
    def _check_direction(self) -> Self:
        if self.position == ((0, 0, 0) if self.follow else self.look_at):
            raise KeyProblem(("position",), "the camera is at the point that it looks at. Move it.")
        return self


class Cue(Settings):
    """What happens at one time. Entries may come in any order."""

    at: float = setting(..., "When, in simulated time.", unit="s", ge=0, le=1e9)
    over: float = setting(0.0, "How long it takes. 0 is at once.", unit="s", ge=0, le=1e9)
    ease: Ease = setting("smooth", "Slow at both ends, even, slow to start, or slow to finish.")
    set: dict[str, Any] = setting(
        {}, "New values, by dotted key. Numbers, vectors and colours ease. The rest switch."
    )
    send: str | None = setting(None, "An event for every brain.", min_length=1, max_length=100)
    scatter: bool = setting(False, "Scatter the flock, as a click does.")
    caption: CaptionText | None = setting(
        None, 'Shown for `over` seconds, or else until the next. "" clears it.', max_length=300
    )
    prompt: bool = setting(False, "The caption is a prompt, as in `captions`.")
    camera: CameraCue | None = setting(None, "The camera is here when `over` has passed.")
    loop: bool = setting(False, "Start the timeline again from 0. The Orns fly on.")

    @field_validator("set")
    @classmethod
    def _flatten(cls, given: dict[str, Any]) -> dict[str, Any]:
        return dotted_keys(given)

    @model_validator(mode="after")
    def _check_prompt(self) -> Self:
        if self.prompt and self.caption is None:
            raise KeyProblem(("prompt",), "this marks a caption as a prompt. Add the caption.")
        return self

    @field_serializer("set", mode="wrap")
    def _write_files(self, changes: dict[str, Any], write: Any) -> Any:
        return write(map_files(changes, written_path))


def dotted_keys(given: Mapping[str, Any]) -> dict[str, Any]:
    """A `set` table by dotted key, which TOML reads as tables within tables if it has no quotes."""
    flat: dict[str, Any] = {}
    for key, value in _leaves(given):
        if normalise_key(key) in map(normalise_key, flat):
            raise KeyProblem((key,), "this is given twice. Keep one.")
        flat[key] = value
    return map_files(flat, _found)


def _found(name: str) -> str:
    """A file is found as the scene is read, while its folder is known."""
    path = located(name)
    return path if isfile(path) else name  # noqa: PTH113  It may be too long to be a name.


def with_keyframe(
    cues: tuple[Cue, ...], at: float, position: list[float], look_at: list[float], fov: float
) -> tuple[Cue, ...]:
    """The cues with one more keyframe, which replaces the last that they have for that time."""
    digits = 3 - math.floor(math.log10(math.dist(position, look_at) or 1))
    eye = [round(x, digits) + 0.0 for x in position]  # Adding 0 turns -0.0 into 0.0.
    target = [round(x, digits) + 0.0 for x in look_at]
    camera = CameraCue.model_validate({"position": eye, "look_at": target, "fov": round(fov, 2)})
    for place, cue in reversed(list(enumerate(cues))):
        if cue.camera and cue.at + cue.over == at:
            return (*cues[:place], cue.model_copy(update={"camera": camera}), *cues[place + 1 :])
    return (*cues, Cue(at=at, camera=camera))


def _leaves(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Each value in nested tables, with its dotted key."""
    for key, value in table.items():
        inner_keys = value if isinstance(value, Mapping) else ()
        if inner_keys and _VALUE_TABLES.isdisjoint(normalise_key(str(k)) for k in inner_keys):
            yield from _leaves(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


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


# The schedule.


class Moment(NamedTuple):
    """What a timeline has in force at one time, by the part of the model that it touches.

    A trait or a key of the picture may ease from a value that differs from Orn to Orn, or from
    theme to theme, so each is given as how far its track has got.
    """

    values: dict[str, Any]  # Of the other keys that have begun to change.
    traits: tuple[Progress, ...]
    picture: tuple[Progress, ...]


class Schedule:
    """A track for each key that the timeline or a ramp changes, sorted by what the key touches.

    `traits` touch only the table of traits, and each comes with its tribe's number, or None for
    the scene's key. The `picture` touches only the Stage. The `others` make a new scene out of
    `plain`, which is the scene without its timeline.
    """

    def __init__(self, scene: "Scene") -> None:
        numbered = sorted(enumerate(scene.timeline), key=lambda entry: entry[1].at)
        self.cues = [cue for _, cue in numbered]
        self.acts = bool(self.cues or scene.ramps)
        self.loop = _loop(numbered)
        self.end = self.loop or max((cue.at + cue.over for cue in self.cues), default=0.0)
        self.plain = _without_timeline(scene) if self.cues else scene
        self.traits: list[tuple[Track, int | None]] = [(track, None) for track in _ramps(scene)]
        self.others: list[Track] = []
        pictures = []
        # A tribe's tracks come last, since they override the scene's.
        for track in sorted(self._tracks(numbered), key=lambda each: bool(_TRIBE.match(each.key))):
            trait = _as_trait(track)
            picture = _storable(track) if _PICTURE.fullmatch(track.key) else None
            if trait:
                self.traits.append(trait)
            if picture:  # A tribe's length is both.
                pictures.append(picture)
            if not (trait or picture):
                self.others.append(track)
        self.picture = Timeline(tuple(pictures), tuple(_keyframes(self.cues)), self.loop)
        self._keeping_traits = {track.key for track in self.others if _keeps_traits(track)}
        self._check_overlaps(numbered)
        self._hold_formations()

    def moment_at(self, time: float) -> Moment:
        """All that is in force at a time. Two times with equal moments have the same model."""
        traits = tuple(track.in_force(time) for track, _ in self.traits)
        picture = tuple(track.in_force(time) for track in self.picture.tracks)
        return Moment(self.values_at(time), traits, picture)

    def values_at(self, time: float) -> dict[str, Any]:
        """The values of those `others` that have begun to change."""
        begun = (track for track in self.others if track.in_force(time))
        return {track.key: track.value(time, track.first) for track in begun}

    def keeps_traits(self, before: Moment, after: Moment) -> bool:
        """Whether the `values` that differ between two moments leave the table of traits alone."""
        keys = before.values | after.values
        changed = {key for key in keys if before.values.get(key) != after.values.get(key)}
        return changed <= self._keeping_traits

    def times_of_new_names(self) -> Iterator[float]:
        """The times at which there may be new states or tribes."""
        for track in self.others:
            if track.key == "numTribes":
                yield from (change.at + change.over for change in track.changes)
            elif "brain" in track.key:
                yield from (change.at for change in track.changes)

    def scene_at(self, time: float) -> "Scene":
        """The scene with those values, and with no timeline."""
        return self.plain.changed(self.values_at(time))

    def key_times(self) -> list[float]:
        """When the `others` begin and end their changes, and some times within eases of counts."""
        times: set[float] = set()
        for track in self.others:
            for change in track.changes:
                count = _CHECKS if type(change.value) is int else 2
                times.update(np.linspace(change.at, change.at + change.over, count).tolist())
        return sorted(times)

    def holds(self, key: str, time: float) -> bool:
        """Whether a cue has set a key by a time, and so overrides the scene's value."""
        return any(cue.at <= looped(time, self.loop) for cue in self.cues_setting(key))

    def overrules(self, key: str) -> bool:
        """Whether a cue sets a key before the first tick, so that the scene's value never acts."""
        return any(cue.at + cue.over == 0 for cue in self.cues_setting(key))

    def cues_setting(self, key: str) -> list[Cue]:
        """Those that set a key, or a list or a table that holds it."""

        def prefix(dotted: str) -> str:
            return normalise_key(_by_number(self.plain, dotted)) + "."

        wanted = prefix(key)
        return [cue for cue in self.cues if any(wanted.startswith(prefix(k)) for k in cue.set)]

    def due(self, after: float, until: float) -> Iterator[Cue]:
        """The cues whose time comes after one moment, and by another."""
        after, until = after + SLACK, until + SLACK
        lap_starts = [0.0]
        if self.loop:
            laps = range(int(max(after, 0) // self.loop), int(until // self.loop) + 1)
            lap_starts = [lap * self.loop for lap in laps]
        for start in lap_starts:
            yield from (cue for cue in self.cues if after < start + cue.at <= until)

    def captions_at(self, time: float) -> tuple[Caption, ...]:
        """The timeline's caption, if one is showing."""
        time = looped(time, self.loop) + SLACK
        for cue in reversed(self.cues):
            if cue.caption is not None and cue.at <= time:
                if cue.over and time >= cue.at + cue.over:
                    break
                return (Caption.model_construct(text=cue.caption, prompt=cue.prompt),)
        return ()

    def _tracks(self, numbered: list[tuple[int, Cue]]) -> list[Track]:
        """Make each cue's changes in turn, which checks them and gives their usual spelling."""
        tracks: dict[str, Track] = {}
        scene = self.plain
        for number, cue in numbered:
            if not cue.set:
                continue
            wanted = with_displaced(cue.set)
            changes = {_by_number(scene, key): value for key, value in wanted.items()}
            before, scene = scene, _changed(scene, changes, number, list(wanted))
            if any("model" in normalise_key(key) for key in changes):
                for _, why in model_problems(scene.stage, before.stage):  # The first will do.
                    raise KeyProblem(("timeline", number, "set"), why)
            for written, given in zip(wanted, changes, strict=True):
                key, value = found_at(scene, given)
                for other in tracks:
                    if other.startswith(f"{key}.") or key.startswith(f"{other}."):
                        message = f"the timeline also sets {other}. Set the whole or its parts."
                        raise KeyProblem(("timeline", number, "set", written), message)
                track = tracks.get(key) or Track(key, _in_force(before, key), (), self.loop)
                change = Change(cue.at, cue.over, value, cue.ease)
                tracks[key] = replace(track, changes=(*track.changes, change))
        return list(tracks.values())

    def _hold_formations(self) -> None:
        """A world that grows to hold changing formations must not shrink onto the last one."""
        world, keys = self.plain.world, [track.key for track in self.others]
        has_size = world.size or world.neighbours or "world.neighbours" in keys
        if not has_size and any(key.startswith("formations.") for key in keys):
            scenes = [self.plain, *map(self.scene_at, self.key_times())]
            self.plain = self.plain.changed({"world.size": max(each.stage.size for each in scenes)})

    def _check_overlaps(self, numbered: list[tuple[int, Cue]]) -> None:
        """Values that suit each other at the end of their eases may not on the way."""
        for time in self.key_times():
            try:
                self.scene_at(time)
            except SceneError as error:
                number = [number for number, cue in numbered if cue.set and cue.at <= time][-1]
                raise KeyProblem(("timeline", number, "set"), f"at {time:g} s, {error}") from None


def _loop(numbered: list[tuple[int, Cue]]) -> float | None:
    """The time at which the timeline starts again, if it does."""
    loop = next((cue.at for _, cue in numbered if cue.loop), None)
    if loop is None:
        return None
    for number, cue in numbered:
        if cue.loop and cue.at < 0.1:
            raise KeyProblem(("timeline", number, "at"), "a loop lasts 0.1 s or more. Loop later.")
        if loop and cue.at + cue.over > loop + SLACK:
            message = f"this ends after the timeline starts again, at {loop:g} s. Loop later."
            raise KeyProblem(("timeline", number, "over" if cue.at <= loop else "at"), message)
    return loop


def _without_timeline(scene: "Scene") -> "Scene":
    """Plain tribes are listed as far as the timeline names them, so that they can have keys."""
    needed = 0
    for cue in scene.timeline:
        for key in cue.set:
            if own := _TRIBE.fullmatch(normalise_key(_by_number(scene, key))):
                needed = max(needed, int(own[1]) + 1)
    changes: dict[str, Any] = {"timeline": ()}
    missing = min(needed, scene.numTribes) - len(scene.tribes)
    if missing > 0:
        changes |= {"numTribes": scene.numTribes, "tribes": scene.tribes + (Tribe(),) * missing}
    return scene.changed(changes)


def _by_number(scene: "Scene", key: str) -> str:
    """A key with a tribe's name replaced by its number."""
    table, _, rest = key.partition(".")
    if normalise_key(table) != "tribes" or rest.partition(".")[0].isdecimal():
        return key
    for number, tribe in enumerate(scene.all_tribes):
        if rest.startswith(f"{tribe.name}."):
            return f"tribes.{number}{rest.removeprefix(str(tribe.name))}"
    return key


def _changed(scene: "Scene", changes: Mapping[str, Any], number: int, names: list[str]) -> "Scene":
    """The scene after one cue. A fault is blamed on the key that the message starts with."""
    paths: dict[str, KeyPath] = {
        normalise_key(key): ("timeline", number, "set", name)
        for key, name in zip(changes, names, strict=True)
    }
    for key, path in paths.items():
        if _FIXED.fullmatch(key):
            raise KeyProblem(path, "this cannot change during a flight. Set it in the scene.")
    try:
        return scene.changed(changes)
    except SceneError as error:
        line = str(error).splitlines()[0]
        at, _, why = line.partition(": ")
        for key, path in paths.items():
            if f"{key}.".startswith(f"{normalise_key(at)}."):
                raise KeyProblem(path, why) from None
        raise KeyProblem(("timeline", number, "set"), line) from None


def _in_force(scene: "Scene", key: str) -> Any:
    """A key's value, or the one that stands in for it while it is omitted."""
    if key == "world.size":
        return scene.stage.size
    if (own := _TRIBE.fullmatch(key)) and own[2] == "count":
        return scene.counts[int(own[1])]
    steps = key.split(".")
    if len(steps) > 2 and steps[-2] in Traits.model_fields:  # A tribe or a state may inherit it.
        *owner, table, name = steps
        holder = found_at(scene, ".".join(owner))[1]
        if isinstance(holder, Overrides) and name not in holder.overrides().get(table, ()):
            key = f"{table}.{name}"
    return found_at(scene, key)[1]


def _as_trait(track: Track) -> tuple[Track, int | None] | None:
    """The track under its key in the table of traits, with its tribe, if it is a trait's."""
    key, tribe = track.key, None
    if own := _TRIBE.fullmatch(key):
        tribe = int(own[1])
        key = "body.length" if own[2] == "length" else own[2]
    if key in TRAIT_NUMBERS or key == "body.length":
        return replace(track, key=key), tribe
    return None


def _storable(track: Track) -> Track | None:
    """The track in plain values, if it has any. A distribution is drawn at its mean."""

    def plain(value: Any) -> Plain:
        if isinstance(value, tuple):
            return tuple(map(float, value))
        return float(value) if isinstance(value, float) else value

    def is_plain(value: Any) -> bool:
        if isinstance(value, tuple):
            return all(isinstance(part, float) for part in value)
        return isinstance(value, int | float | str | None)

    if not (is_plain(track.first) and all(is_plain(change.value) for change in track.changes)):
        return None
    changes = tuple(replace(change, value=plain(change.value)) for change in track.changes)
    return replace(track, first=plain(track.first), changes=changes)


def _keeps_traits(track: Track) -> bool:
    """Whether a key holds numbers or a colour, outside any table of traits."""
    value = track.changes[0].value
    parts = value if isinstance(value, tuple) else (value,)
    eases = all(isinstance(part, int | float) for part in parts) or track.key.endswith(".colour")
    return eases and Traits.model_fields.keys().isdisjoint(track.key.split("."))


def _ramps(scene: "Scene") -> Iterator[Track]:
    for key in dict.fromkeys(ramp.key for ramp in scene.ramps):
        changes = [
            Change(0, ramp.seconds, ramp.start, "linear", is_ramp=True)
            for ramp in scene.ramps
            if ramp.key == key
        ]
        yield Track(key, None, tuple(changes))


def _keyframes(cues: list[Cue]) -> list[Keyframe]:
    """The camera's keyframes. With `over`, it rests at the keyframe before until `at`."""
    keys = [Keyframe(0.0)]
    for cue in sorted(cues, key=lambda cue: cue.at + cue.over):
        if camera := cue.camera:
            last, look_at = keys[-1], camera.look_at
            if cue.over and (cue.at > last.time or len(keys) == 1):
                keys.append(replace(last, time=cue.at))
            fov = camera.fov or last.fov
            keys.append(Keyframe(cue.at + cue.over, camera.position, look_at, fov, camera.follow))
    return keys[1:]
