"""A computer to each wall, over MPI. Rank 0 leads, and rank N draws the Nth window.

Nothing is pickled, and no call blocks for ever: a computer that falls silent ends the job.
"""

import logging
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
from orndroids.rooms.walls.layout import Layout

START_UP = 600.0  # seconds that walls wait while the leader reads its files and compiles

_LAYOUT = TypeAdapter(Layout)
log = logging.getLogger("orndroids")


class Cluster:
    """This process's place in the job. Each frame, all call `roll_call`, then send or receive."""

    def __init__(self, patience: float) -> None:
        self._mpi = join_mpi("A computer to each wall")
        self._world = self._mpi.COMM_WORLD
        self.rank: int = self._world.rank
        self._patience = patience
        self._walls = self._world.Split(0 if self.rank == 0 else 1)  # all but the leader
        self._codec = PacketCodec()
        self._announced = self._ended = False

    def check_size(self, layout: Layout) -> None:
        """Raise InputError unless there is a rank for each window, and one to lead."""
        walls, windows = len(layout.walls), len(layout.outputs)
        if self._world.size != windows + 1:
            each = f"{walls} walls" if walls == windows else f"{windows} windows of {walls} walls"
            raise InputError(
                f"this room needs {windows + 1} ranks, and {self._world.size} were started: rank 0 "
                f"simulates, and the others draw its {each}. Run: mpiexec -n {windows + 1} …"
            )

    @contextmanager
    def leading(self) -> Iterator[None]:
        """Rank 0's whole run. However it ends, the walls end too."""
        try:
            yield
        except BaseException:
            if self._announced:
                with self.ending_together("the leader"):
                    raise
            raise
        finally:
            if not self._announced:  # The walls leave quietly, and this rank alone says why.
                self._announce(None)
        if self._announced and not self._ended:
            with self.ending_together("the leader"):
                self.roll_call(leaving=True)

    def lead(self, layout: Layout) -> bool:
        """Rank 0's roll call, the first of which tells the walls what room they are."""
        if not self._announced:
            self._announce(layout)
        return self.roll_call(leaving=False)

    def _announce(self, layout: Layout | None) -> None:
        self._announced = layout is not None
        self._broadcast_bytes(__version__.encode())
        self._broadcast_bytes(b"" if layout is None else _LAYOUT.dump_json(layout))

    def hear_layout(self) -> Layout | None:
        """What the leader announces. Only it needs the scene and the wall file."""
        if (theirs := self._broadcast_bytes(b"").decode()) != __version__:
            raise OrndroidsError(
                f"this computer has Orndroids {__version__}, and rank 0 has {theirs}. "
                "Install one version everywhere."
            )
        announced = self._broadcast_bytes(b"")
        return _LAYOUT.validate_json(announced) if announced else None

    def roll_call(self, leaving: bool) -> bool:
        """Wait until everyone is ready for a frame. False if anyone wants to stop."""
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
    def ending_together(self, role: str) -> Iterator[None]:
        """End the whole job if this block fails, since the other ranks would wait on it."""
        try:
            yield
        except BaseException as error:
            if not isinstance(error, OrndroidsError | OSError | KeyboardInterrupt | MemoryError):
                traceback.print_exc()
            why = str(error) or type(error).__name__
            log.error("orndroids: rank %d (%s) ends the job: %s", self.rank, role, why)
            sys.stderr.flush()
            time.sleep(0.2)  # The launcher drops output that it has not yet forwarded.
            self._world.Abort(2 if isinstance(error, InputError) else 1)

    def _broadcast_bytes(self, data: bytes) -> bytes:
        """Rank 0's `data`, on every rank. The others pass none."""
        size = np.array([len(data)], np.int64)
        self._wait(self._world.Ibcast(size), START_UP)
        contents = bytearray(data) if data else bytearray(int(size[0]))
        buffer = np.frombuffer(contents, np.uint8)
        self._wait(self._world.Ibcast(buffer), START_UP)
        return buffer.tobytes()

    def _wait(self, request: Any, patience: float | None = None) -> None:
        # MPI's own wait spins a core and has no time-out. Short naps keep walls within a
        # millisecond of each other, and leave the core to a software renderer.
        began = time.monotonic()
        patience = patience or self._patience
        while not request.Test():
            waited = time.monotonic() - began
            if waited > patience:
                raise OrndroidsError(
                    f"another rank has not answered for {patience:g} s. Check each computer and "
                    "the network, or allow longer with --patience."
                )
            time.sleep(0 if waited < 0.05 else 0.001)
