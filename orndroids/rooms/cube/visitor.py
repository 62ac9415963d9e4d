"""The person in a room or a headset: a head and some hands, as commands and as flight."""

import math
from collections.abc import Callable, Mapping

import numpy as np

from orndroids.render import Camera, View
from orndroids.render.camera.view import Array, drawn_at, pick
from orndroids.render.rows import drawn_lengths, row_of
from orndroids.rooms.cube.room_transform import RoomTransform
from orndroids.rooms.person import ACTIONS, STYLES, Hand, HandAction, Head, Wand
from orndroids.viewer.player.player import PlayerState
from orndroids.viewer.player.source import Send
from orndroids.viewer.window.events import beyond_dead_zone
from orndroids.viewer.window.pointing import point_under

TURN_SPEED = 60.0  # degrees a second
PICKING_ANGLE = 4.0  # Degrees by which a ray may miss the Orn that it picks.
_SNAP, _REARM = 0.7, 0.3  # How far a stick goes to make a snap turn, and back before the next.
_TIP = 0.011  # The radius of the ball at the end of a ray, as a share of the ray's length.
_LEAST_FRAMES_LATE, _MOST_FRAMES_LATE = 2, 20  # from a command to its picture
_JUMP = 3.0  # A head that moves so many radii in a frame has jumped, and is going nowhere.
_RAY_VIEW_SIDE = 1000  # Pixels across the view that looks along a ray.
_RAY_PIXEL = np.full(2, _RAY_VIEW_SIDE / 2)

Fly = Callable[[Array, float], None]
"""Moves the room by metres along its own axes, and turns it to the right by degrees."""


class Visitor:
    """Call `update` once a frame, and draw the wands that it returns.

    A ray that meets no ground or obstacle ends after `reach` metres. With a `snap_turn`, a stick
    turns the room by so many degrees for each push, and not smoothly.
    """

    def __init__(self, send: Send, fly: Fly, reach: float = 2.4, snap_turn: float = 0.0) -> None:
        self._send, self._fly, self._reach, self._snap_turn = send, fly, reach, snap_turn
        self._held: dict[str, frozenset[HandAction]] = {}
        self._snapped: set[str] = set()
        self._eyes: Array | None = None  # in the world, in the last frame
        self._last_event = ""

    def update(
        self,
        state: PlayerState,
        transform: RoomTransform,
        head: Head | None,
        hands: Mapping[str, Hand],
        seconds: float,
    ) -> tuple[Wand, ...]:
        """Act on the hands, which go by any names. One that is left out lets go of what it held.

        Orns keep clear of the head. With None, nobody is there.
        """
        self._place_head(state, transform, head, seconds)
        for name in self._held.keys() - hands.keys():
            self._send("hover", None, name)
            self._send("lure", None, False, name)
            del self._held[name]
        wands = [self._use_hand(name, hand, state, transform) for name, hand in hands.items()]
        for name, hand in hands.items():
            self._steer(name, hand, state.room.fly_speed, seconds)
        return (*wands, *_ring_round_picked(state, transform))

    def next_event(self, state: PlayerState) -> str:
        """What a wand's event button would send, or "". The events of a scene's keys take turns."""
        events = list(dict.fromkeys(state.scene.keys.values())) if state.scene else []
        turn = events.index(self._last_event) + 1 if self._last_event in events else 0
        return events[turn % len(events)] if events else ""

    def control_names(self, state: PlayerState, buttons: Mapping[str, str]) -> dict[str, str]:
        """What prompts call the controls, given the names of a wand's buttons by action."""
        names = {"cursor": "the wand"} if buttons else {}
        if "event" in buttons and (event := self.next_event(state)):
            names[event] = buttons["event"]
        return {**names, **buttons}

    def _place_head(
        self, state: PlayerState, transform: RoomTransform, head: Head | None, seconds: float
    ) -> None:
        """Keep Orns off the head. The picture trails the ticks, so a moving head needs a margin."""
        radius = state.room.head_radius / transform.scale
        last = self._eyes
        self._eyes = transform.to_world(head.position) if head else None
        if self._eyes is not None and last is not None:
            step = float(np.linalg.norm(self._eyes - last))
            if step < _JUMP * radius:
                radius += step * _frames_late(state, seconds)
        self._send("visit", self._eyes, radius)

    def _use_hand(
        self, name: str, hand: Hand, state: PlayerState, transform: RoomTransform
    ) -> Wand:
        before = self._held.get(name, frozenset())
        self._held[name] = hand.held
        start = transform.to_world(hand.position)
        tip = transform.to_world(hand.position + hand.direction * (hand.reach or self._reach))
        view = _view_along(start, tip)
        if hand.reach is None:  # Not to an Orn: the lure would jump whenever one crossed the ray.
            depth = self._reach / transform.scale
            tip = point_under(state.frame, state.lag, view, _RAY_PIXEL, None, depth)

        if state.reads_cursor:
            self._send("hover", tip, name)
        if holding := hand.held & {"lure", "threat"}:
            self._send("lure", tip, "threat" in holding, name)
        elif before & {"lure", "threat"}:
            self._send("lure", None, False, name)
        for action in "scatter", "home":
            if action in hand.held - before:
                self._send(action)
        if "event" in hand.held - before and (event := self.next_event(state)):
            self._last_event = event
            self._send("send_event", event)
        if "pick" in hand.held - before:
            reach = np.radians(PICKING_ANGLE) * view.pixels_per_radian
            self._send("watch", pick(state.frame, state.lag, view, _RAY_PIXEL, reach))

        length = float(np.linalg.norm(tip - start)) * transform.scale
        style = max((STYLES.index(action) for action in ACTIONS if action in hand.held), default=0)
        end = hand.position + hand.direction * length
        return Wand(tuple(hand.position.tolist()), tuple(end.tolist()), _TIP * length, style)

    def _steer(self, name: str, hand: Hand, speed: float, seconds: float) -> None:
        """Forward on the stick flies where the hand points, and sideways turns."""
        right, forward = map(beyond_dead_zone, hand.stick)
        turn = right * TURN_SPEED * seconds
        if self._snap_turn:
            turn = 0.0
            if abs(right) > _SNAP and name not in self._snapped:
                turn = math.copysign(self._snap_turn, right)
                self._snapped.add(name)
            elif abs(right) < _REARM:
                self._snapped.discard(name)
        if forward or turn:
            self._fly(hand.direction * forward * speed * seconds, turn)


def _frames_late(state: PlayerState, seconds: float) -> float:
    """The frames between sending the head's place and seeing Orns that have avoided it."""
    between_ticks = 1 / (state.scene.tick_rate * state.speed) if state.scene else 0
    waits = 2 * max(between_ticks, state.tick_seconds)  # A picture lies between two ticks.
    return min(_LEAST_FRAMES_LATE + waits / max(seconds, 1e-3), _MOST_FRAMES_LATE)


def _view_along(start: Array, end: Array) -> View:
    return Camera(start, end).view((0, 0, _RAY_VIEW_SIDE, _RAY_VIEW_SIDE))


def _ring_round_picked(state: PlayerState, transform: RoomTransform) -> list[Wand]:
    if (row := row_of(state.frame, state.watched)) is None:
        return []
    x, y, z, _ = np.append(drawn_at(state.frame, row, state.lag), 1) @ transform.to_room()
    place, length = (float(x), float(y), float(z)), float(drawn_lengths(state.frame)[row])
    return [Wand(place, place, 0.8 * length * transform.scale, STYLES.index("picked"))]
