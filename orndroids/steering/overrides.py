"""The tables of motion and rules, which a tribe or a state may change key by key."""

from functools import cache
from typing import Any, ClassVar

from pydantic import model_serializer

from orndroids.base.settings import Settings
from orndroids.flock import rules
from orndroids.steering.movers import Motion


class FlightTables(Settings):
    """`[motion]` and a table for each rule."""

    motion: Motion = Motion()
    cohesion: rules.Cohesion = rules.Cohesion()
    separation: rules.Separation = rules.Separation()
    alignment: rules.Alignment = rules.Alignment()
    dodge: rules.Dodge = rules.Dodge()
    territory: rules.Territory = rules.Territory()
    cruise: rules.Cruise = rules.Cruise()
    wander: rules.Wander = rules.Wander()
    roving: rules.Roving = rules.Roving()
    boundary: rules.Boundary = rules.Boundary()


class Overrides(Settings):
    """Settings whose tables hold only the keys that were given. The rest are inherited."""

    inherited: ClassVar[tuple[str, ...]] = tuple(FlightTables.model_fields)

    def overrides(self) -> dict[str, dict[str, Any]]:
        """By table, the keys that it sets for itself."""
        tables = ((name, getattr(self, name)) for name in self._table_names())
        own = ((name, table) for name, table in tables if table.model_fields_set)
        return {name: {key: getattr(t, key) for key in t.model_fields_set} for name, t in own}

    @classmethod
    @cache
    def _table_names(cls) -> list[str]:
        defaults = {name: field.default for name, field in cls.model_fields.items()}
        return [name for name in cls.inherited if isinstance(defaults[name], Settings)]

    @model_serializer(mode="wrap")
    def _without_inherited(self, write: Any, info: Any) -> Any:
        tables = self._table_names()
        written = {key: value for key, value in write(self).items() if key not in tables}
        options = {"mode": info.mode, "exclude_unset": True}
        return written | {
            name: getattr(self, name).model_dump(**options) for name in self.overrides()
        }
