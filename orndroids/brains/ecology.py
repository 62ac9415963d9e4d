"""Food, hunger, wounds, death and birth: their settings, and settling them after each move."""

from typing import Annotated

import numpy as np
from pydantic import Field

from orndroids.base import rng
from orndroids.base.columns import HEADING, ORIENTATION, POSITION, VELOCITY
from orndroids.base.errors import notify_once
from orndroids.base.frame import Floats, Integers
from orndroids.base.settings import Length, Seconds, Settings, setting
from orndroids.brains.actions import ATTACKING, BREEDING, DAMAGED, EATING
from orndroids.orns.data import Tick
from orndroids.orns.group import Group
from orndroids.orns.table import MAX_ORNS
from orndroids.senses.sensors import ATE, BORN, HUNGER, HURT, WOUNDS
from orndroids.world.places import PlaceName
from orndroids.world.space import World


class Food(Settings):
    """Plants, each one morsel that grows back after it is eaten."""

    count: int = setting(0, "How many.", ge=0, le=1_000_000)
    regrow: Seconds = setting(20.0, "The mean time to grow back.", unit="s", slider=(1, 120))
    nourishment: float = setting(0.25, "The hunger that one takes away.", ge=0, le=1)
    patches: int = setting(0, "Grow in this many patches. 0 spreads them evenly.", ge=0, le=10_000)
    patch_radius: Length = setting(4.0, "Of each patch.", unit="units")
    places: tuple[PlaceName, ...] = setting((), "Grow in these places instead, evenly among them.")

    def sow(self, world: World, seed: int) -> Floats:
        """Where the morsels grow: inside the world, and outside its obstacles."""
        places, unsown = np.zeros((self.count, 3), np.float32), np.arange(self.count)
        for attempt in range(20):
            stream = rng.key(seed, "food", attempt)
            if self.places:
                drawn = np.empty((len(unsown), 3), np.float32)
                for number, name in enumerate(self.places):
                    own = unsown % len(self.places) == number
                    drawn[own] = world.within(world.places[name], stream, unsown[own])
            elif self.patches and attempt < 10:
                centres = world.anywhere(rng.key(seed, "patches", 0), unsown % self.patches)
                drawn = centres + world.in_ball(stream, unsown, self.patch_radius)
            else:
                drawn = world.anywhere(stream, unsown)
            places[unsown] = drawn = world.shortest(drawn)
            reach = world.radius * (1 if self.places else 0.85)
            outside = world.soft & (np.linalg.norm(drawn, axis=1) > reach)
            unsown = unsown[outside | (world.clearance(drawn) < (0.1 if self.places else 0.5))]
            if not len(unsown):
                break
        return places


# The `[life]` table.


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


_USUAL_LIMIT = Life.model_fields["max_population"].default
_INTENTS = EATING, ATTACKING, BREEDING, DAMAGED


def settle_lives(tick: Tick, food: Food) -> bool:
    """Returns whether anyone was born."""
    orns, ages = tick.orns, tick.trait_table.ages
    meant = {
        each: Group(tick, np.flatnonzero(orns[each]))
        for each in _INTENTS
        if each.name in orns.arrays
    }
    if not (ages or meant or WOUNDS in orns):
        return False
    orns[ATE], orns[HURT] = ATE.blank(len(orns)), orns[DAMAGED].astype(np.float32)
    if EATING in meant:
        _graze(tick, meant[EATING], food)
    if ATTACKING in meant:
        _bite(meant[ATTACKING])
    dead, count = _live(tick, ages), len(orns)
    if BREEDING in meant:
        _breed(tick, meant[BREEDING])
    born = len(orns) > count
    if len(dead):
        orns.keep(np.delete(np.arange(len(orns)), dead))
    return born


def _in_reach(group: Group, target: str, points: Floats) -> tuple[Group, Integers]:
    """Those that can reach what they saw, now at `points`, nearest first; and what each saw."""
    index = group.locate(target).index
    group = group.where(index[group.rows] >= 0)
    offsets = group.world.shortest(points[index[group.rows]] - group.position)
    distance = np.linalg.norm(offsets, axis=1)
    order = np.lexsort((group.id, distance))
    group = group.take(order[(distance <= group.trait("life", "reach"))[order]])
    return group, index[group.rows]


def _feed(group: Group, amount: float | np.ndarray) -> None:
    group.set(HUNGER, np.maximum(group.get(HUNGER) - amount, 0))
    group.set(ATE, 1)


def _graze(tick: Tick, group: Group, food: Food) -> None:
    group, morsels = _in_reach(group, "food", tick.constants.food)
    if len(group):
        morsels, first = np.unique(morsels, return_index=True)
        _feed(group.take(first), food.nourishment)
        wait = food.regrow * (0.5 + rng.uniform(tick.stream("regrow"), morsels)[0])
        tick.state.ripe_at = tick.state.ripe_at.copy()
        tick.state.ripe_at[morsels] = tick.time + wait


def _bite(group: Group) -> None:
    group, victims = _in_reach(group, "prey", group.bodies.position)
    if len(group):
        wounds = group.writable(WOUNDS)
        np.add.at(wounds, victims, group.trait("life", "bite") * group.dt)
        group.writable(HURT)[victims] = 1
        victims, first = np.unique(victims, return_index=True)
        killers = group.take(first[wounds[victims] >= 1])
        _feed(killers, killers.trait("life", "meal"))


def _live(tick: Tick, ages: bool) -> Integers:
    """Grow hungry, starve or heal, and return the rows of the dead."""
    orns, life, dt = tick.orns, tick.trait_table.records["life"], tick.constants.dt
    if ages:
        orns[HUNGER] = np.minimum(orns[HUNGER] + (life["hunger_rate"] * dt).take(orns.tribe), 1)
    wounds = orns.writable(WOUNDS)
    if len(ailing := Group(tick, np.flatnonzero((wounds > 0) | (orns[HUNGER] >= 1)))):
        heals = (wounds[ailing.rows] < 1) * (1 - ailing.get(HURT))
        change = np.where(
            ailing.get(HUNGER) >= 1,
            ailing.trait("life", "starvation"),
            -ailing.trait("life", "healing") * heals,
        )
        wounds[ailing.rows] = np.maximum(wounds[ailing.rows] + change * dt, 0)
    dead = wounds >= 1
    if life["lifespan"].any():
        share = 0.5 + rng.uniform(rng.key(tick.constants.seed, "lifespan", 0), orns.id)[0]
        span = life["lifespan"].take(orns.tribe) * share
        dead |= (span > 0) & ((tick.state.tick - orns[BORN]) * dt > span)
    return np.flatnonzero(dead)


def _breed(tick: Tick, group: Group) -> None:
    orns, tribes = tick.orns, len(tick.constants.homes)
    limits = tick.trait_table.records["life"]["max_population"][:tribes]
    room = limits - orns.counts(tribes)
    for tribe in np.flatnonzero((room <= 0) & (limits == _USUAL_LIMIT)):
        if tribe in group.tribe:
            notify_once(
                f"{tick.constants.tribe_names[tribe]}: no more are born beyond {_USUAL_LIMIT:,}. "
                "Set life.max_population for another limit."
            )
    group = group.where((room > 0).take(group.tribe))
    group = group.where(group.random("birth") < group.trait("life", "birth_rate") * group.dt)
    if not len(group):
        return
    group = group.where(
        (group.get(HUNGER) < group.trait("life", "fed_below"))
        & (group.sense("age") >= group.trait("life", "maturity"))
        & (group.get(WOUNDS) < 1)
    )
    if not len(group):
        return
    rows = group.rows[np.argsort(group.id)]
    litters = [rows[orns.tribe[rows] == t][: room[t]] for t in np.unique(group.tribe)]
    parents = Group(tick, np.concatenate(litters)[: MAX_ORNS - len(orns)])
    parents.set(HUNGER, np.minimum(parents.get(HUNGER) + parents.trait("life", "birth_cost"), 1))
    young = Group(tick, orns.add(parents.tribe))
    for column in (POSITION, VELOCITY, HEADING, ORIENTATION, HUNGER):
        young.set(column, parents.get(column))
    young.set(BORN, group.tick)
