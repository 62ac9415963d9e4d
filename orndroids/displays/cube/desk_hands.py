"""The mouse and the gamepad as hands, for a room with no tracked wand."""

from dataclasses import replace

import numpy as np

from orndroids.displays.cube.hand import Action, Hand, hand_toward
from orndroids.displays.cube.head import Head
from orndroids.displays.cube.room_transform import RoomTransform
from orndroids.displays.cube.rotation import yaw_pitch_roll
from orndroids.ui.pointing import DeskInputs
from orndroids.ui.window import CursorMove

MOUSE_SECONDS, PAD_SECONDS = 2.0, 10.0  # For which each wand stays out after its last use.
AIM_SPEED = 60.0  # degrees a second

_PAD_ACTIONS: dict[str, Action] = {
    "pad right trigger": "lure",
    "pad left trigger": "threat",
    "pad x": "pick",
}
_AIMS = {"pad left": (-1, 0), "pad right": (1, 0), "pad down": (0, -1), "pad up": (0, 1)}


class DeskHands:
    """Their wands are held beside the head. Clicks and sticks go by the table of bindings.

    The mouse's is out while it lures or threatens and, with `follows_cursor`, while it moves.
    """

    def __init__(self, reach: float, follows_cursor: bool) -> None:
        self._reach, self._follows_cursor = reach, follows_cursor
        self._cursor: CursorMove | None = None
        self._mouse_left = self._pad_left = 0.0  # seconds
        self._aim = np.zeros(2)  # Degrees right and up from where the head faces.

    def hands(
        self, inputs: DeskInputs, head: Head, transform: RoomTransform, seconds: float
    ) -> dict[str, Hand]:
        """Those that are out in this frame, by name."""
        mouse, pad = self._mouse(inputs, head, transform, seconds), self._pad(inputs, head, seconds)
        return {name: hand for name, hand in (("mouse", mouse), ("gamepad", pad)) if hand}

    def _mouse(
        self, inputs: DeskInputs, head: Head, transform: RoomTransform, seconds: float
    ) -> Hand | None:
        moved, self._cursor = self._cursor not in (None, inputs.cursor), inputs.cursor
        self._mouse_left = MOUSE_SECONDS if moved else self._mouse_left - seconds
        if not (inputs.holding or (self._follows_cursor and self._mouse_left > 0)):
            return None
        if (point := inputs.point()) is None:
            return None
        target = (np.append(point, 1) @ transform.to_room())[:3]
        hand = hand_toward(head, target)
        held = frozenset([inputs.holding] if inputs.holding else [])
        return replace(hand, held=held, reach=float(np.linalg.norm(target - hand.position)))

    def _pad(self, inputs: DeskInputs, head: Head, seconds: float) -> Hand | None:
        used = inputs.pad.keys() & {*_PAD_ACTIONS, *_AIMS, "pad b"}
        self._pad_left = PAD_SECONDS if used else self._pad_left - seconds
        if self._pad_left <= 0 or "pad b" in used:
            self._aim = np.zeros(2)
        if self._pad_left <= 0:
            return None
        self._aim += AIM_SPEED * seconds * sum(np.array(_AIMS.get(name, 0)) for name in used)
        self._aim[1] = np.clip(self._aim[1], -85, 85)
        ahead = head.rotation @ yaw_pitch_roll(*self._aim) @ (0, 0, -self._reach)
        held = frozenset(_PAD_ACTIONS[name] for name in used & _PAD_ACTIONS.keys())
        return replace(hand_toward(head, head.position + ahead), held=held)
