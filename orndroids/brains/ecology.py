"""Food, hunger, wounds, death and birth: their settings, and settling them after each move."""

from typing import TYPE_CHECKING, Annotated

import numpy as np
from pydantic import Field

from orndroids.base import rng
from orndroids.base.columns import Column
from orndroids.base.frame import Floats, Integers
from orndroids.base.settings import Length, Seconds, Settings, setting
from orndroids.brains.actions import ATTACKING, BREEDING, DAMAGED, EATING
from orndroids.orns import requests
from orndroids.orns.data import Data
from orndroids.orns.group import Group
from orndroids.orns.table import MAX_ORNS
from orndroids.senses.sensors import ATE, BORN, HUNGER, HURT, WOUNDS
from orndroids.world.places import PlaceName
from orndroids.world.space import World

if TYPE_CHECKING:
    from orndroids.simulation.model import Model

Rate = Annotated[float, Field(ge=0, le=1e3)]
Share = Annotated[float, Field(ge=0, le=1)]

# While nobody ages, and there are none of these columns, there is nothing to settle.
_SIGNS_OF_LIFE = tuple(
    column.name for column in (EATING, ATTACKING, BREEDING, DAMAGED, WOUNDS, HUNGER)
)


class Food(Settings):
    """Plants, each one morsel that grows back after it is eaten."""

    count: int = setting(0, "How many plants.", ge=0, le=1_000_000)
    regrow: Seconds = setting(20.0, "The mean time to grow back.", unit="s", slider=(1, 120))
    nourishment: float = setting(0.25, "The hunger that one takes away.", ge=0, le=1)
    patches: int = setting(0, "Grow in this many patches. 0 spreads them evenly.", ge=0, le=10_000)
    patch_radius: Length = setting(4.0, "The radius of each patch.", unit="units")
    places: tuple[PlaceName, ...] = setting((), "Grow in these places instead, evenly among them.")

    def sow(self, world: World, seed: int) -> Floats:
        """Where the morsels grow: inside the world, and outside its obstacles."""
        points, unsown = np.zeros((self.count, 3), np.float32), np.arange(self.count)
        reach = world.radius if self.places else 0.85 * world.radius
        gap = 0.1 if self.places else 0.5
        for attempt in range(20):
            drawn = world.shortest(self._draw(world, seed, attempt, unsown))
            points[unsown] = drawn
            outside = world.soft & (np.linalg.norm(drawn, axis=1) > reach)
            unsown = unsown[outside | (world.clearance(drawn) < gap)]
            if not len(unsown):
                break
        return points

    def _draw(self, world: World, seed: int, attempt: int, morsels: Integers) -> Floats:
        stream = rng.key(seed, "food", attempt)
        if self.places:
            drawn = np.empty((len(morsels), 3), np.float32)
            for number, name in enumerate(self.places):
                own = morsels % len(self.places) == number
                drawn[own] = world.within(world.places[name], stream, morsels[own])
            return drawn
        if self.patches and attempt < 10:  # A patch may lie wholly inside an obstacle.
            centres = world.anywhere(rng.key(seed, "patches", 0), morsels % self.patches)
            return centres + world.in_ball(stream, morsels, self.patch_radius)
        return world.anywhere(stream, morsels)


class Life(Settings):
    """Hunger, health and breeding. Hunger and health run from 0 to 1."""

    hunger_rate: Rate = setting(0.0, "How fast hunger grows.", unit="1/s", slider=(0, 0.2))
    starvation: Rate = setting(0.1, "Health lost while hunger is 1.", unit="1/s", slider=(0, 1))
    healing: Rate = setting(0.02, "Health regained if not starving.", unit="1/s", slider=(0, 1))
    lifespan: Seconds = setting(0.0, "The mean age at death. 0 is for ever.", unit="s")
    reach: Length = setting(1.0, "How near food or prey must be.", unit="units", slider=(0.1, 4))
    bite: Rate = setting(4.0, "Health that its attack takes.", unit="1/s", slider=(0, 20))
    meal: Share = setting(0.5, "The hunger that a kill takes away.")
    birth_rate: Rate = setting(
        0.1, "Births by `breed`, if grown and fed.", unit="1/s", slider=(0, 1)
    )
    maturity: Seconds = setting(10.0, "The age at which it is grown.", unit="s", slider=(0, 60))
    fed_below: Share = setting(0.3, "The hunger below which it is fed.")
    birth_cost: Share = setting(0.4, "The hunger that a birth adds to parent and child.")
    max_population: int = setting(
        requests.USUAL_LIMIT, "None are born or spawned beyond this many.", ge=1, le=MAX_ORNS
    )


def settle_lives(model: "Model", data: Data) -> None:
    """Carry out this tick's meals and bites, and ask for its deaths and births."""
    orns = data.orns
    names = orns.arrays.keys()
    if not model.traits.ages and names.isdisjoint(_SIGNS_OF_LIFE):
        return
    orns[ATE] = np.zeros(len(orns), ATE.dtype)
    orns[HURT] = orns[DAMAGED].astype(np.float32)
    if EATING in orns:
        _graze(data, _intending(data, EATING))
    if ATTACKING in orns:
        _bite(_intending(data, ATTACKING))
    Group(data, _grow_older(data)).remove()
    if BREEDING in orns:
        _breed(data, _intending(data, BREEDING))


def _intending(data: Data, intent: Column) -> Group:
    return Group(data, data.orns[intent].nonzero()[0])


def _in_reach(group: Group, target: str, points: Floats) -> tuple[Group, Integers]:
    """Those that can reach what they saw, now at `points`, nearest first; and what each saw."""
    seen = group.locate(target).index
    group = group.where(seen.take(group.rows) >= 0)
    offsets = group.world.shortest(points.take(seen.take(group.rows), axis=0) - group.position)
    distance = np.linalg.norm(offsets, axis=1)
    reaches = distance <= group.trait("life", "reach")
    group = group.where(reaches)
    if len(group) > 1:
        group = group.take(np.lexsort((group.id, distance[reaches])))
    return group, seen.take(group.rows)


def _feed(group: Group, amount: float | np.ndarray) -> None:
    group.set(HUNGER, np.maximum(group.get(HUNGER) - amount, 0))
    group.set(ATE, 1)


def _graze(data: Data, group: Group) -> None:
    food, state = data.model.scene.food, data.state
    group, morsels = _in_reach(group, "food", data.model.food)
    if len(group):
        morsels, nearest = np.unique(morsels, return_index=True)
        _feed(group.take(nearest), food.nourishment)
        wait = food.regrow * (0.5 + rng.uniform(data.stream("regrow"), morsels)[0])
        state.ripe_at = state.ripe_at.copy()
        state.ripe_at[morsels] = data.time + wait


def _bite(group: Group) -> None:
    group, victims = _in_reach(group, "prey", group.bodies.position)
    if len(group):
        wounds = group.writable(WOUNDS)
        np.add.at(wounds, victims, group.trait("life", "bite") * group.dt)
        group.writable(HURT)[victims] = 1
        victims, first = np.unique(victims, return_index=True)
        killers = group.take(first[wounds[victims] >= 1])
        _feed(killers, killers.trait("life", "meal"))


def _grow_older(data: Data) -> Integers:
    """Grow hungry, starve or heal. Returns the rows of the dead."""
    orns, model = data.orns, data.model
    life, dt = model.traits.records["life"], model.dt
    if model.traits.ages:
        orns[HUNGER] = np.minimum(orns[HUNGER] + (life["hunger_rate"] * dt).take(orns.tribe), 1)
    wounds = orns.writable(WOUNDS)
    ailing = Group(data, ((wounds > 0) | (orns[HUNGER] >= 1)).nonzero()[0])
    if len(ailing):
        own = wounds[ailing.rows]
        heals = (own < 1) & (ailing.get(HURT) == 0)
        healing = np.where(heals, ailing.trait("life", "healing"), 0)
        change = np.where(ailing.get(HUNGER) >= 1, ailing.trait("life", "starvation"), -healing)
        wounds[ailing.rows] = np.maximum(own + change * dt, 0)
    dead = wounds >= 1
    if np.count_nonzero(life["lifespan"]):
        stream = rng.key(model.seed, "lifespan", 0)
        share = orns.derived(stream, lambda: 0.5 + rng.uniform(stream, orns.id)[0])
        span = life["lifespan"].take(orns.tribe) * share
        dead |= (span > 0) & ((data.state.tick - orns[BORN]) * dt > span)
    return dead.nonzero()[0]


def _breed(data: Data, group: Group) -> None:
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

    # Where there is not room for all, the oldest give birth.
    group = group.take(np.lexsort((group.id, group.tribe)))
    parents = group.take(requests.those_with_room(data, group.tribe, "birth"))
    parents.set(HUNGER, np.minimum(parents.get(HUNGER) + parents.trait("life", "birth_cost"), 1))
    hunger = {"hunger": parents.get(HUNGER)}
    young = requests.newcomer_rows(data, parents.tribe, parents.position, parents.velocity, hunger)
    young[:, requests.HEADING] = parents.heading
    young[:, requests.TURN] = -1  # Their parents have paid for them, so they go before any spawn.
    requests.request_newcomers(data, young)
