"""Settling a tick's meals, bites, deaths and births, once everybody has moved."""

import numpy as np

from orndroids.core import rng
from orndroids.core.columns import HEADING, ORIENTATION, POSITION, VELOCITY
from orndroids.core.errors import notify_once
from orndroids.core.frame import Floats, Integers
from orndroids.core.orns import MAX_ORNS
from orndroids.ecology.food import Food
from orndroids.ecology.life import Life
from orndroids.sensors.readings import ATE, BORN, HUNGER, HURT, WOUNDS
from orndroids.steering.actions import ATTACKING, BREEDING, DAMAGED, EATING
from orndroids.tick.context import Tick
from orndroids.tick.group import Group

_USUAL_LIMIT = Life.model_fields["max_population"].default
_INTENTS = EATING, ATTACKING, BREEDING, DAMAGED


def settle(tick: Tick, food: Food) -> bool:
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
