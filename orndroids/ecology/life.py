"""Settling a tick's meals, bites, deaths and births, once everybody has moved."""

from typing import Annotated

import numpy as np
from pydantic import Field

from orndroids.core import rng
from orndroids.core.frame import Integers
from orndroids.core.orns import MAX_ORNS
from orndroids.core.settings import Length, Seconds, Settings, setting
from orndroids.ecology.food import Food
from orndroids.sensors.surroundings import Landmark, Surroundings
from orndroids.steering.group import Group

Rate = Annotated[float, Field(ge=0, le=1e3)]
Share = Annotated[float, Field(ge=0, le=1)]


class Life(Settings):
    """Hunger, health and breeding. Hunger and health run from 0 to 1."""

    hunger_rate: Rate = setting(0.0, "How fast hunger grows.", unit="1/s", slider=(0, 0.2))
    starvation: Rate = setting(0.1, "Health lost while hunger is 1.", unit="1/s", slider=(0, 1))
    healing: Rate = setting(0.02, "Health regained otherwise.", unit="1/s", slider=(0, 1))
    lifespan: Seconds = setting(0.0, "The mean age at death. 0 is for ever.", unit="s")
    reach: Length = setting(1.0, "How near food or prey must be.", unit="units", slider=(0.1, 4))
    bite: Rate = setting(4.0, "Health that its attack takes.", unit="1/s", slider=(0, 20))
    meal: Share = setting(0.5, "The hunger that a kill takes away.")
    birth_rate: Rate = setting(0.1, "While breeding, grown and fed.", unit="1/s", slider=(0, 1))
    maturity: Seconds = setting(10.0, "The age at which it is grown.", unit="s", slider=(0, 60))
    fed_below: Share = setting(0.3, "The hunger below which it is fed.")
    birth_cost: Share = setting(0.4, "The hunger that a birth adds to parent and child.")
    max_population: int = setting(10_000, "No births beyond this many.", ge=1, le=MAX_ORNS)


class Ecology:
    """The settling stage of one scene."""

    def __init__(self, around: Surroundings, food: Food) -> None:
        self._around, self._food, self._life = around, food, around.table["life"]

    @property
    def _ages(self) -> bool:
        return bool(np.count_nonzero(self._life["hunger_rate"] + self._life["lifespan"]))

    def settle(self) -> Integers:
        """Returns the rows of the newborn."""
        around, orns = self._around, self._around.orns
        nobody = np.zeros(0, np.int64)
        meant = {}
        for name in [name for name in orns.columns if name.startswith("intent to ")]:
            meant[name.removeprefix("intent to ")] = np.flatnonzero(orns.columns.pop(name))
        if not (self._ages or meant or "wounds" in orns.columns):
            return nobody
        orns.column("ate")[:] = orns.column("hurt")[:] = 0
        orns.column("hurt")[meant.get("suffer", nobody)] = 1
        if "eat" in meant:
            self._graze(Group(around, meant["eat"]))
        if "attack" in meant:
            self._bite(Group(around, meant["attack"]))
        dead = self._live()
        born = self._breed(Group(around, meant["breed"])) if "breed" in meant else nobody
        if len(dead):
            orns.keep(np.delete(np.arange(len(orns)), dead))
        return born - len(dead)

    def _in_reach(self, group: Group, what: Landmark) -> tuple[Group, Integers]:
        """Those that can reach what they saw, nearest first, and what each reaches."""
        index = self._around.sighting(what).index
        group = group.where(index[group.rows] >= 0)
        distance = np.linalg.norm(group.offset_to(what), axis=1)
        order = np.lexsort((group.id, distance))
        rows = group.rows[order[(distance <= group.trait("life", "reach"))[order]]]
        return Group(self._around, rows), index[rows]

    def _feed(self, rows: Integers, amount: float | np.ndarray) -> None:
        hunger = self._around.orns.column("hunger")
        hunger[rows] = np.maximum(hunger[rows] - amount, 0)
        self._around.orns.column("ate")[rows] = 1

    def _graze(self, group: Group) -> None:
        around = self._around
        group, morsels = self._in_reach(group, "food")
        morsels, first = np.unique(morsels, return_index=True)
        self._feed(group.rows[first], self._food.nourishment)
        wait = self._food.regrow * (0.5 + rng.uniform(around.stream("regrow"), morsels)[0])
        around.now.ripe_at[morsels] = around.time + wait

    def _bite(self, group: Group) -> None:
        group, victims = self._in_reach(group, "prey")
        wounds = group.orns.column("wounds")
        np.add.at(wounds, victims, group.trait("life", "bite") * group.dt)
        group.orns.column("hurt")[victims] = 1
        victims, first = np.unique(victims, return_index=True)
        killers = first[wounds[victims] >= 1]
        self._feed(group.rows[killers], group.trait("life", "meal")[killers])

    def _live(self) -> Integers:
        """Grow hungry, starve or heal, and return the rows of the dead."""
        around, orns, life = self._around, self._around.orns, self._life
        wounds, hunger = orns.column("wounds"), orns.column("hunger")
        if self._ages:
            hunger += (life["hunger_rate"] * around.dt).take(orns.tribe)
            np.minimum(hunger, 1, out=hunger)
        ailing = Group(around, np.flatnonzero((wounds > 0) | (hunger >= 1)))
        mending = (wounds[ailing.rows] < 1) * (1 - ailing.sense("hurt"))
        change = np.where(
            ailing.sense("hunger") >= 1,
            ailing.trait("life", "starvation"),
            -ailing.trait("life", "healing") * mending,
        )
        wounds[ailing.rows] = np.maximum(wounds[ailing.rows] + change * around.dt, 0)
        dead = wounds >= 1
        if life["lifespan"].any():
            everyone = Group(around, orns.rows_of(around.everyone))
            luck = 0.5 + rng.uniform(rng.key(around.seed, "lifespan", 0), orns.id)[0]
            span = everyone.trait("life", "lifespan") * luck
            dead |= (span > 0) & (everyone.sense("age") > span)
        return np.flatnonzero(dead)

    def _breed(self, group: Group) -> Integers:
        orns = group.orns
        room = self._life["max_population"] - orns.counts(len(self._life))
        group = group.where((room > 0).take(group.tribe))
        group = group.where(group.random("birth") < group.trait("life", "birth_rate") * group.dt)
        group = group.where(
            (group.sense("hunger") < group.trait("life", "fed_below"))
            & (group.sense("age") >= group.trait("life", "maturity"))
            & (group.sense("health") > 0)
        )
        if not len(group):
            return group.rows
        rows = group.rows[np.argsort(group.id)]
        litters = [rows[orns.tribe[rows] == t][: room[t]] for t in np.unique(group.tribe)]
        parents = Group(group.around, np.concatenate(litters)[: MAX_ORNS - len(orns)])
        hunger = np.minimum(parents.sense("hunger") + parents.trait("life", "birth_cost"), 1)
        born = orns.add(parents.tribe)
        for name in ("position", "velocity", "heading"):
            orns.columns[name][born] = orns.columns[name][parents.rows]
        orns.column("hunger")[born] = orns.column("hunger")[parents.rows] = hunger
        orns.column("born", np.int64)[born] = group.around.now.tick
        return born
