"""A small process beside each rank, which names the rank if it is killed or crashes.

It inherits the rank's connection to the MPI launcher, so MPICH ends the job only after it has
spoken. When the launcher ends a rank, it ends the rank's watchdog too, in silence.
"""

import atexit
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress

FORWARDING = 0.2  # Seconds. The launcher drops output that it has not yet forwarded.


class Watchdog:
    """Prints its last message if this process ends in any way but Python's own exit."""

    def __init__(self) -> None:
        self._process = None
        if os.name == "posix":  # It relies on process groups.
            command = [sys.executable, "-I", "-S", __file__]
            self._process = subprocess.Popen(
                command, stdin=subprocess.PIPE, bufsize=0, close_fds=False
            )
            atexit.register(self.dismiss)

    def leave_message(self, message: str) -> None:
        """Replace the message, which is one line."""
        if self._process and self._process.stdin:
            with suppress(BrokenPipeError, ValueError):  # It was interrupted, or dismissed.
                self._process.stdin.write(f"{message}\n".encode())

    def dismiss(self) -> None:
        """End it without a word."""
        if self._process:
            self._process.kill()
            self._process.communicate()


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    if messages := sys.stdin.buffer.readlines():  # The pipe closes when the rank has gone.
        os.write(2, messages[-1])
        time.sleep(FORWARDING)
        # MPICH overlooks a connection that outlives its rank, so ask as MPI_Abort does.
        with suppress(KeyError, ValueError, OSError):
            os.write(int(os.environ["PMI_FD"]), b"cmd=abort exitcode=1\n")
