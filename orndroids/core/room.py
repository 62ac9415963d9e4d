"""How a scene fits into a room of screens: the `[room]` table."""

from orndroids.core.settings import Point, Settings, setting


class Room(Settings):
    """How the flock fits into the Cube, or any other room of screens."""

    orn_length: float | None = setting(
        None,
        "How long an Orn is in the room. Omitted: what puts the flock just beyond the walls.",
        unit="m",
        ge=1e-4,
        le=100,
    )
    start: Point | None = setting(
        None, "The place in the world where the viewer's head starts. Omitted: among the flock."
    )
    yaw: float = setting(
        0.0, "How far the room starts turned to the right of −z.", unit="degrees", ge=-360, le=360
    )
    fly_speed: float = setting(
        2.0, "How fast the keys and the sticks fly the room.", unit="m/s", gt=0, le=1000
    )
    head_radius: float = setting(
        0.3, "The space that Orns leave round the visitor's eyes. 0: none.", unit="m", ge=0, le=10
    )
