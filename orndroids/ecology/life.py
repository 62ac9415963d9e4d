"""The `[life]` table."""

from typing import Annotated

from pydantic import Field

from orndroids.core.orns import MAX_ORNS
from orndroids.core.settings import Length, Seconds, Settings, setting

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
