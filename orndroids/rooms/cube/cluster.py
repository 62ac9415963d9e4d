"""A computer to each wall, over MPI. Rank 0 leads, and rank N draws the Nth window.

Nothing is pickled, and no call blocks for ever: a computer that falls silent is named, and
the job ends.
"""

import logging
import os
import sys
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from orndroids.base import __version__
from orndroids.base.errors import InputError, OrndroidsError
from orndroids.base.mpi import join_mpi
from orndroids.rooms.cube.packet import HEADER, FramePacket, PacketCodec
from orndroids.rooms.cube.watchdog import FORWARDING, Watchdog
from orndroids.rooms.walls.layout import Layout

START_UP = 600.0  # seconds that walls wait while the leader reads its files and compiles
ANSWER_TIME = 2.0  # seconds in which each rank must say that it is there, once one has asked

_LAYOUT = TypeAdapter(Layout)
log = logging.getLogger("orndroids")


class Cluster:
    """This process's place in the job. Each frame, all call `roll_call`, then send or receive."""

    def __init__(self, patience: float) -> None:
        self._watchdog = Watchdog()  # First, since some MPI libraries forbid a later fork.
        self._mpi = join_mpi("A computer to each wall")
        self._world = self._mpi.COMM_WORLD
        self.rank: int = self._world.rank
        self._patience = patience
        self._name_ranks(b"")
        self._walls = self._world.Split(0 if self.rank == 0 else 1)  # all but the leader
        self._codec = PacketCodec()
        self._introduced = self._announced = self._ended = False

    def assign(self, layout: Layout) -> None:
        """Tell each rank its window's name. Raise InputError unless there is a rank for each."""
        walls, windows = len(layout.walls), len(layout.outputs)
        if self._world.size != windows + 1:
            each = f"{walls} walls" if walls == windows else f"{windows} windows of {walls} walls"
            raise InputError(
                f"this room needs {windows + 1} ranks, and {self._world.size} were started: rank 0 "
                f"simulates, and the others draw its {each}. Run: mpiexec -n {windows + 1} …"
            )
        self._introduce("\n".join(map(layout.name_of, range(windows))))

    @contextmanager
    def leading(self) -> Iterator[None]:
        """Rank 0's whole run. However it ends, the walls end too."""
        try:
            yield
        except BaseException as error:
            if self._announced or isinstance(error, KeyboardInterrupt):
                with self.ending_together():
                    raise
            raise
        finally:
            with self.ending_together():
                if not self._announced:  # The walls leave quietly, and this rank alone says why.
                    self._announce(None)
                elif not self._ended:
                    self.roll_call(leaving=True)

    def lead(self, layout: Layout) -> bool:
        """Rank 0's roll call, the first of which tells the walls what room they are."""
        if not self._announced:
            self._announce(layout)
        return self.roll_call(leaving=False)

    def _introduce(self, names: str) -> None:
        self._introduced = True
        self._name_ranks(names.encode())
        self._broadcast_bytes(__version__.encode())
        self._broadcast_bytes(names.encode())

    def _name_ranks(self, names: bytes) -> None:
        """Take the windows' names, a line to each. With none, walls go by their ranks alone."""
        self._names = ["rank 0 (the leader)"]
        self._names += [f"rank {rank}" for rank in range(1, self._world.size)]
        for rank, name in enumerate(names.splitlines(), 1):
            self._names[rank] += f' (wall "{name.decode()}")'
        self._name = self._names[self.rank]
        self._watchdog.leave_message(f"orndroids: {self._name} was killed, or has crashed.")

    def _announce(self, layout: Layout | None) -> None:
        if not self._introduced:
            self._introduce("")
        self._announced = layout is not None
        self._broadcast_bytes(b"" if layout is None else _LAYOUT.dump_json(layout))

    def hear_layout(self) -> Layout | None:
        """What the leader announces. Only it needs the scene and the wall file."""
        if (theirs := self._broadcast_bytes(b"").decode()) != __version__:
            raise OrndroidsError(
                f"this computer has Orndroids {__version__}, and rank 0 has {theirs}. "
                "Install one version everywhere."
            )
        self._name_ranks(self._broadcast_bytes(b""))
        announced = self._broadcast_bytes(b"")
        return _LAYOUT.validate_json(announced) if announced else None

    def roll_call(self, leaving: bool) -> bool:
        """Wait until everyone is ready for a frame. False if anyone wants to stop."""
        if leaving:
            log.info("%s ends the job: it was closed, or told to stop.", self._name)
        anyone = np.array([leaving], np.uint8)
        self._wait(self._world.Iallreduce(self._mpi.IN_PLACE, anyone, self._mpi.MAX))
        self._ended = bool(anyone[0])
        return not self._ended

    def send(self, packet: FramePacket) -> None:
        """Broadcast a packet from the leader."""
        for part in self._codec.pack(packet):
            self._wait(self._world.Ibcast(part))

    def receive(self) -> FramePacket:
        """The packet that the leader broadcasts."""
        header = np.empty(HEADER.itemsize, np.uint8)
        self._wait(self._world.Ibcast(header))
        body = np.empty(header.view(HEADER)[0]["body_bytes"], np.uint8)
        self._wait(self._world.Ibcast(body))
        return self._codec.unpack(header, body)

    def barrier(self) -> None:
        """Wait until every wall has drawn. Rank 0 takes no part."""
        self._wait(self._walls.Ibarrier())

    @contextmanager
    def ending_together(self) -> Iterator[None]:
        """End the whole job if this block fails, since the other ranks would wait on it."""
        try:
            yield
        except BaseException as error:
            if not isinstance(error, OrndroidsError | OSError | KeyboardInterrupt | MemoryError):
                traceback.print_exc()
            why = str(error) or type(error).__name__
            if isinstance(error, KeyboardInterrupt):
                why = "it was stopped by Ctrl-C or a signal."
            self._abort(f"{self._name} ends the job: {why}", isinstance(error, InputError))

    def _abort(self, message: str, is_bad_input: bool = False) -> None:
        self._watchdog.dismiss()
        log.error("orndroids: %s", message)
        sys.stderr.flush()
        time.sleep(FORWARDING)
        status = 2 if is_bad_input else 1
        self._world.Abort(status)
        os._exit(status)  # MPICH's Abort can return before its launcher has ended this process.

    def _broadcast_bytes(self, data: bytes) -> bytes:
        """Rank 0's `data`, on every rank. The others pass none."""
        patience = max(START_UP if self.rank else 0, self._patience)
        size = np.array([len(data)], np.int64)
        self._wait(self._world.Ibcast(size), patience)
        contents = bytearray(data) if data else bytearray(int(size[0]))
        buffer = np.frombuffer(contents, np.uint8)
        self._wait(self._world.Ibcast(buffer), patience)
        return buffer.tobytes()

    def _wait(self, request: Any, patience: float | None = None) -> None:
        # MPI's own wait spins a core and has no time-out. Short naps keep walls within a
        # millisecond of each other, and leave the core to a software renderer.
        began = time.monotonic()
        patience = patience or self._patience
        while not request.Test():
            waited = time.monotonic() - began
            # Ranks send each other nothing but the question of who is there.
            if waited > patience or (waited > 0.05 and self._world.Iprobe()):
                self._name_the_silent(waited)
            time.sleep(0 if waited < 0.05 else 0.001)

    def _name_the_silent(self, waited: float) -> None:
        """Tell every rank that this one is there, hear which others are, and end the job.

        Any rank that is waiting does the same when it hears one, so only a stuck rank is silent.
        """
        others = set(range(self._world.size)) - {self.rank}
        seconds = np.array([waited])
        requests = [self._world.Isend(seconds, rank) for rank in others]
        heard = np.full((self._world.size, 1), -1.0)
        answers = {rank: self._world.Irecv(heard[rank], rank) for rank in others}
        deadline = time.monotonic() + ANSWER_TIME
        while time.monotonic() < deadline:
            self._mpi.Request.Testall([*requests, *answers.values()])
            time.sleep(0.01)
        silent = [rank for rank in sorted(others) if not answers[rank].Test()]
        if any(rank < self.rank for rank in others.difference(silent)):
            time.sleep(5 * ANSWER_TIME)  # The lowest rank speaks for all, unless it sticks too.
        who = " and ".join(self._names[rank] for rank in silent) or "a rank that is now back"
        self._abort(
            f"{who} {'have' if len(silent) > 1 else 'has'} not answered for "
            f"{max(waited, heard.max()):.0f} s, so rank {self.rank} ends the job. "
            "Check the computer and its network, or allow longer with --patience."
        )
