"""A scene's timeline at work: the model, the stage and the caption at any time."""

from dataclasses import replace
from typing import Any

from orndroids.core.frame import Stage
from orndroids.core.timeline import Timeline, Track
from orndroids.scene import Scene
from orndroids.simulation.model import Model


class Director:
    """All that it gives follows from the scene and the time, so a snapshot needs nothing of it."""

    def __init__(self, scene: Scene) -> None:
        self.scene, self.schedule = scene, (schedule := scene.schedule)
        self._model = Model(schedule.plain, schedule.traits)
        self._values: dict[str, Any] = {}
        # Every frame lists all the states and tribes that there will be, as a recording needs.
        self._states, self._tribes = self._model.state_names, schedule.plain.stage.tribes
        for track in schedule.others:
            for change in track.changes if "brain" in track.key or track.key == "numTribes" else ():
                model = self.model_at(change.at + change.over * (track.key == "numTribes"))
                self._states = model.state_names
                self._tribes += model.scene.stage.tribes[len(self._tribes) :]
        if self._values:
            self._model, self._values = Model(schedule.plain, schedule.traits, self._states), {}
        self._timeline = _with_starts(replace(schedule.plain.stage, timeline=schedule.picture))

    def model_at(self, time: float) -> Model:
        """It is the same object until a key changes that is neither a trait nor of the picture."""
        if (values := self.schedule.values_at(time)) != self._values:
            scene = Scene.with_changes(self.schedule.plain, values, names_checked=True)
            moved = (k for k in values | self._values if values.get(k) != self._values.get(k))
            like = self._model if self.schedule.leaving_traits.issuperset(moved) else None
            self._model = Model(scene, self.schedule.traits, self._states, like)
            self._values = values
        return self._model

    def stage_at(self, time: float) -> Stage:
        stage = self.model_at(time).scene.stage
        if not self.schedule.cues:
            return stage
        tribes = stage.tribes + self._tribes[len(stage.tribes) :]
        return replace(stage, tribes=tribes, timeline=self._timeline).at(time)


def _with_starts(stage: Stage) -> Timeline:
    """The stage's timeline, in which a setting that is left to the theme eases from the theme's."""

    def started(track: Track) -> Track:
        if track.first is not None or not (change := track.changes[0]).over:
            return track
        from orndroids.render.defaults import default_of

        start = default_of(track.key, stage.at(change.at))
        return replace(track, changes=(replace(change, start=start), *track.changes[1:]))

    return replace(stage.timeline, tracks=tuple(map(started, stage.timeline.tracks)))
