"""The room as a display: this computer's windows, and under MPI the other computers' too."""

from dataclasses import replace

import numpy as np

from orndroids.base.look import Room
from orndroids.render import CameraRig
from orndroids.render.camera.controllers import Controller
from orndroids.rooms.cube.cluster import Cluster
from orndroids.rooms.cube.homing import Homing
from orndroids.rooms.cube.navigator import Navigator
from orndroids.rooms.cube.packet import FramePacket, Loopback
from orndroids.rooms.cube.preview import Preview
from orndroids.rooms.cube.room_transform import RoomTransform
from orndroids.rooms.cube.screens import WallScreen
from orndroids.rooms.cube.signs import Signwriter
from orndroids.rooms.cube.visitor import Visitor
from orndroids.rooms.person import Hand, HandAction, Head, Wand, hand_toward, yaw_pitch_roll
from orndroids.rooms.trackers import Tracker
from orndroids.rooms.walls.layout import Layout
from orndroids.viewer.player.player import PlayerState
from orndroids.viewer.player.source import Commands, command, commands_of
from orndroids.viewer.window import CursorMove
from orndroids.viewer.window.display import Display
from orndroids.viewer.window.pointing import DeskInputs

MOUSE_SECONDS, PAD_SECONDS = 2.0, 10.0  # For which each wand stays out after its last use.
AIM_SPEED = 60.0  # degrees a second

_PAD_ACTIONS: dict[str, HandAction] = {
    "pad right trigger": "lure",
    "pad left trigger": "threat",
    "pad x": "pick",
    "pad back": "event",
}
_PAD_NAMES = {
    "lure": "the right trigger",
    "threat": "the left trigger",
    "scatter": "button A",
    "event": "the Back button",
}
_AIMS = {"pad left": (-1, 0), "pad right": (1, 0), "pad down": (0, -1), "pad up": (0, 1)}


class CubeDisplay(Display):
    """Makes one packet for each frame, and has every screen and every rank draw that."""

    hint = "Click to scatter  ·  W, A, Z, D to fly  ·  drag to turn  ·  H for keys"
    test_pattern = False
    has_hands = True

    def __init__(
        self,
        layout: Layout,
        screens: list[Preview] | list[WallScreen],
        swap_eyes: bool = False,
        tracker: Tracker | None = None,
        cluster: Cluster | None = None,
    ) -> None:
        self.navigator = Navigator(layout, Room())
        super().__init__(list(screens), CameraRig(self.navigator), swap_eyes)
        self._room_screens, self._tracker, self._cluster = screens, tracker, cluster
        self._visitor = Visitor(self.send, self.navigator.fly, self.navigator.reach)
        self._homing = Homing(self.navigator)
        self._seconds = 0.0
        self._preview = screens[0] if isinstance(screens[0], Preview) else None
        # An operator's mouse does not wave a wand about on real walls.
        self._desk_hands = DeskHands(self.navigator.reach, bool(self._preview) and not cluster)
        self._loopback = Loopback()
        self._signwriter = Signwriter(layout)
        self._has_pad = False  # until one is touched
        if self._preview:
            self.has_column = not self._preview.split
            self._preview.outside.move_head = self.navigator.move_head
        else:  # A real wall is no place for a panel, until it is asked for.
            self.bare = screens[0].has_sign = True

    def commands(self) -> Commands:
        return super().commands() | commands_of(self.navigator, self._preview)

    @command
    def toggle_test_pattern(self) -> None:
        """Show the pattern for lining projectors up, or the flock again."""
        self.test_pattern = not self.test_pattern

    def _control_names(self, state: PlayerState) -> dict[str, str]:
        """What prompts on the walls call the controls: a tracked wand's, or else any gamepad's."""
        buttons = self._tracker.button_names if self._tracker else {}
        if not buttons and self._has_pad:
            buttons = _PAD_NAMES
        return self._visitor.control_names(state, buttons)

    def status(self) -> list[str]:
        return super().status() + ([self._tracker.status] if self._tracker else [])

    def controller_at(self, place: CursorMove | None) -> Controller:
        if place and self._preview and self._preview.is_outside(place):
            return self._preview.outside
        return self.cameras.controller

    def follow(self, state: PlayerState, seconds: float) -> int | None:
        self.navigator.room, self._seconds = state.room, seconds
        return super().follow(state, seconds)

    def draw(self, state: PlayerState, covered: float) -> None:
        if self._cluster and not self._cluster.lead(self.navigator.layout):
            self.quit()
            return
        if self._tracker:  # The head is read last, since its lag is the one that people feel.
            self.navigator.head = self._tracker.poll()
        packet = self.navigator.packet(state.frame, self.cameras.camera, state.lag)
        wands = self._use_hands(state, packet)
        packet = replace(
            packet, swap_eyes=self.eyes_swapped, wands=wands, test_pattern=self.test_pattern
        )
        captions, live = state.frame.captions, not state.paused
        sign = self._signwriter.sign(captions, self._control_names(state), packet.head, live)
        packet = replace(packet, sign=sign)
        if self._cluster:
            self._cluster.send(packet)
        if self._preview:
            self._preview.covered = covered
        else:
            packet = self._loopback(packet)
        for screen in self._room_screens:
            screen.draw(packet)

    def _use_hands(self, state: PlayerState, packet: FramePacket) -> tuple[Wand, ...]:
        hands = {}
        if self.desk:
            self._has_pad |= bool(self.desk.pad)
            hands = self._desk_hands.hands(self.desk, packet.head, packet.transform, self._seconds)
        if self._tracker and self._tracker.hand:
            hands["wand"] = self._tracker.hand
        if not state.paused:
            self._homing.update(self._seconds, hands)
        head = None if self.cameras.rides_orn else packet.head
        return self._visitor.update(state, packet.transform, head, hands, self._seconds)


class DeskHands:
    """The mouse and the gamepad as hands, for a room with no tracked wand.

    Their wands are held beside the head. The mouse's is shown while it lures or threatens and, with
    `follows_cursor`, while it moves. Clicks and sticks go by the table of bindings instead.
    """

    def __init__(self, reach: float, follows_cursor: bool) -> None:
        self._reach, self._follows_cursor = reach, follows_cursor
        self._cursor: CursorMove | None = None
        self._mouse_seconds = self._pad_seconds = 0.0  # until each wand is put away
        self._aim = np.zeros(2)  # Degrees right and up from where the head faces.

    def hands(
        self, inputs: DeskInputs, head: Head, transform: RoomTransform, seconds: float
    ) -> dict[str, Hand]:
        """The hands that are in use in this frame, by name."""
        hands = {}
        if mouse := self._mouse(inputs, head, transform, seconds):
            hands["mouse"] = mouse
        if pad := self._pad(inputs, head, seconds):
            hands["gamepad"] = pad
        return hands

    def _mouse(
        self, inputs: DeskInputs, head: Head, transform: RoomTransform, seconds: float
    ) -> Hand | None:
        moved = self._cursor is not None and self._cursor != inputs.cursor
        self._cursor = inputs.cursor
        self._mouse_seconds = MOUSE_SECONDS if moved else self._mouse_seconds - seconds
        if not (inputs.holding or (self._follows_cursor and self._mouse_seconds > 0)):
            return None
        if (point := inputs.point()) is None:
            return None
        target = (np.append(point, 1) @ transform.to_room())[:3]
        hand = hand_toward(head, target)
        held = frozenset([inputs.holding] if inputs.holding else [])
        return replace(hand, held=held, reach=float(np.linalg.norm(target - hand.position)))

    def _pad(self, inputs: DeskInputs, head: Head, seconds: float) -> Hand | None:
        used = inputs.pad.keys() & {*_PAD_ACTIONS, *_AIMS, "pad b"}
        self._pad_seconds = PAD_SECONDS if used else self._pad_seconds - seconds
        if self._pad_seconds <= 0 or "pad b" in used:
            self._aim = np.zeros(2)
        if self._pad_seconds <= 0:
            return None
        for name in used & _AIMS.keys():
            self._aim += AIM_SPEED * seconds * np.array(_AIMS[name])
        self._aim[1] = np.clip(self._aim[1], -85, 85)
        ahead = head.rotation @ yaw_pitch_roll(*self._aim) @ (0, 0, -self._reach)
        held = frozenset(_PAD_ACTIONS[name] for name in used & _PAD_ACTIONS.keys())
        return replace(hand_toward(head, head.position + ahead), held=held)
