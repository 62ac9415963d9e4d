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
        """The keys that it sets for itself, by table.

        Examples
        --------
        >>> State(motion={"max_speed": 3}).overrides()
        {'motion': {'max_speed': 3.0}}
        """
        given = {}
        for name in self._table_names():
            table = getattr(self, name)
            if table.model_fields_set:
                given[name] = {key: getattr(table, key) for key in table.model_fields_set}
        return given

    @classmethod
    @cache
    def _table_names(cls) -> list[str]:
        fields = cls.model_fields
        return [name for name in cls.inherited if isinstance(fields[name].default, Settings)]

    @model_serializer(mode="wrap")
    def _without_inherited(self, write: Any, info: Any) -> Any:
        tables = self._table_names()
        written = {key: value for key, value in write(self).items() if key not in tables}
        for name in self.overrides():
            written[name] = getattr(self, name).model_dump(mode=info.mode, exclude_unset=True)
        return written
