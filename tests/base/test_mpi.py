"""Joining an MPI job."""

import subprocess

import pytest

from tests.rooms.cube.launcher import MPIEXEC, mpiexec

FREEING = """
import mmap
import psutil
from orndroids.base.mpi import join_mpi

join_mpi("A test").COMM_WORLD.Barrier()
before = psutil.Process().memory_info().rss
for _ in range(100_000):
    mmap.mmap(-1, 65536).close()
print((psutil.Process().memory_info().rss - before) / 1e6, "")
"""


@pytest.mark.skipif(not MPIEXEC, reason="there is no mpiexec beside this Python")
def test_a_rank_does_not_grow_as_it_gives_memory_back():
    """Left to itself, UCX keeps 144 bytes for each block, which is 14 MB here."""
    done = subprocess.run(mpiexec(2, "-c", FREEING), capture_output=True, text=True, check=True)
    megabytes = [float(word) for word in done.stdout.split()]
    assert len(megabytes) == 2 and max(megabytes) < 2
