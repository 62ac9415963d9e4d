"""The room as a display: this computer's windows, and under MPI the other computers' too."""

from dataclasses import replace

from orndroids.core.room import Room
from orndroids.displays.cube.cluster import Cluster
from orndroids.displays.cube.desk_hands import DeskHands
from orndroids.displays.cube.hand import Wand
from orndroids.displays.cube.navigator import Navigator
from orndroids.displays.cube.packet import FramePacket, Loopback
from orndroids.displays.cube.preview import Preview
from orndroids.displays.cube.screens import WallScreen
from orndroids.displays.cube.trackers import Tracker
from orndroids.displays.cube.visitor import Visitor
from orndroids.displays.cube.walls.layout import Layout
from orndroids.playback.commands import Commands, command, commands_of
from orndroids.playback.player import PlayerState
from orndroids.render import CameraRig
from orndroids.render.controllers import Controller
from orndroids.ui.display import Display
from orndroids.ui.window import CursorMove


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
        self._seconds = 0.0
        self._preview = screens[0] if isinstance(screens[0], Preview) else None
        # An operator's mouse does not wave a wand about on real walls.
        self._desk_hands = DeskHands(self.navigator.reach, bool(self._preview) and not cluster)
        self._loopback = Loopback()
        if self._preview:
            self.has_column = not self._preview.split
            self._preview.outside.move_head = self.navigator.move_head
        else:  # A real wall is no place for a panel, until it is asked for.
            self.bare = True

    def commands(self) -> Commands:
        return super().commands() | commands_of(self.navigator, self._preview)

    @command
    def toggle_test_pattern(self) -> None:
        """Show the pattern for lining projectors up, or the flock again."""
        self.test_pattern = not self.test_pattern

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
        if self._cluster:
            self._cluster.send(packet)
        if self._preview:
            self._preview.covered = covered
        else:
            packet = self._loopback(packet)
        for screen in self._room_screens:
            screen.draw(packet)

    def _use_hands(self, state: PlayerState, packet: FramePacket) -> tuple[Wand, ...]:
        room, head, seconds = packet.transform, packet.head, self._seconds
        hands = self._desk_hands.hands(self.desk, head, room, seconds) if self.desk else {}
        if self._tracker and self._tracker.hand:
            hands["wand"] = self._tracker.hand
        return self._visitor.update(
            state, room, None if self.cameras.rides_orn else head, hands, seconds
        )
