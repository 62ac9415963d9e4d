"""The mpiexec that belongs to this Python, kept to this machine."""

import shutil
import sys
from pathlib import Path

MPIEXEC = shutil.which("mpiexec", path=Path(sys.executable).parent)
# MPICH's launcher and libraries then use nothing but loopback and shared memory.
_LOCAL = ("-launcher", "fork", "-hosts", "127.0.0.1", "-localhost", "127.0.0.1")
_SHARED_MEMORY = ("-genv", "UCX_TLS", "self,sm", "-genv", "FI_TCP_IFACE", "lo")


def mpiexec(ranks, *arguments):
    """The command that runs Python with these arguments on so many ranks."""
    launcher = [MPIEXEC, *_LOCAL, *_SHARED_MEMORY, "-n", ranks]
    return list(map(str, [*launcher, sys.executable, *arguments]))
