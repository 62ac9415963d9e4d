"""A tick that works out a scene's own expression over 20 neighbours, against `crowd`."""

from tests.benchmarks.ticks import costlier, race, started, ticks_of


def setting_to(expression):
    return {"on_update": [{"kind": "set", "variable": "seen", "to": expression}]}


# Each takes the place of crowd's rules, as a state of its own.
STATES = {
    "A count, `sum_near(other.is_tribe_1, 1)`": (setting_to("sum_near(other.is_tribe_1, 1)"), 1.3),
    "A mean, `mean_near(other.speed, 1)`": (setting_to("mean_near(other.speed, 1)"), 1.3),
    "A `pair` force, with `toward` and `match`": (
        {
            "steering": [
                {
                    "kind": "pair",
                    "radius": 1,
                    "toward": "1 - 0.8 / distance",
                    "match": "other.tribe == tribe",
                }
            ]
        },
        2,
    ),
}


def rows():
    for count, ticks in ((400, 60), (20_000, 10)):
        crowd = ticks_of(started("crowd", count), ticks)
        for name, (state, target) in STATES.items():
            brain = {"start": "only", "states": {"only": state}}
            sim = started("crowd", count, brain=brain, variables={"seen": 0})
            work = f"{name}, {count:,} Orns, against `crowd`"
            yield costlier(work, *race(ticks_of(sim, ticks), crowd, rounds=15), target)
