"""Morsels that stay in place, are eaten, and grow back."""

import numpy as np

from orndroids.core import rng
from orndroids.core.frame import Floats
from orndroids.core.settings import Length, Seconds, Settings, setting
from orndroids.world.props import PlaceName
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
