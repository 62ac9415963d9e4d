"""How a scene fits into a room of screens: the `[room]` table."""

from orndroids.settings import Settings, setting


class Room(Settings):
    """How the flock fits into the Cube."""

    orn_length: float | None = setting(
        None, "How long an Orn is in the room. Omitted: to suit the flock.", unit="m", gt=0, le=100
    )
