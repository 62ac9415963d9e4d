"""The runtime's poses, as places in the room."""

import numpy as np
import xr

from orndroids.core.orientation import rotate
from orndroids.render.view import Array

Pose = tuple[Array, Array]  # a position, and a rotation that multiplies columns

# A view's flags have the same two bits.
VALID = xr.SpaceLocationFlags.ORIENTATION_VALID_BIT | xr.SpaceLocationFlags.POSITION_VALID_BIT


class PlaySpace:
    """OpenXR's local space, which is level, and which the wearer can recentre.

    Its origin is where the head started. That is `rest` in the room, for one who sits or stands.
    """

    def __init__(self, session: xr.Session, rest: Array) -> None:
        self.handle = xr.create_reference_space(
            session, xr.ReferenceSpaceCreateInfo(xr.ReferenceSpaceType.LOCAL)
        )
        self._rest = rest

    def in_room(self, pose: xr.Posef) -> Pose:
        """A pose that is given in this space."""
        at, turn = pose.position, pose.orientation
        rotation = rotate((turn.x, turn.y, turn.z, turn.w), np.eye(3)).T.astype(float)
        return self._rest + np.array([at.x, at.y, at.z]), rotation

    def locate(self, space: xr.Space, time: int) -> Pose | None:
        """Where something is at a time, if the runtime knows."""
        location = xr.locate_space(space, self.handle, time)
        return self.in_room(location.pose) if location.location_flags & VALID == VALID else None
