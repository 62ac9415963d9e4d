"""Joining an MPI job, for a sweep or for the Cube."""

import os
import sys
from types import ModuleType

from orndroids.base.errors import OrndroidsError, import_extra

_SIZE_VARIABLES = ("PMI_SIZE", "OMPI_COMM_WORLD_SIZE", "SLURM_STEP_NUM_TASKS")


def launched_ranks() -> int:
    """How many processes an MPI launcher says that it started, or 1 without a launcher."""
    sizes = (os.environ.get(name, "") for name in _SIZE_VARIABLES)
    return max(int(size) if size.isdecimal() else 1 for size in sizes)


def join_mpi(purpose: str) -> ModuleType:
    """mpi4py's MPI module, after checking that MPI sees every rank that was launched."""
    # UCX, which MPICH and Open MPI send through, keeps a note of all memory that is given back to
    # the system. By default it reads its notes only for some kinds of message, so they pile up.
    os.environ.setdefault("UCX_RCACHE_MAX_UNRELEASED", "16M")
    try:
        mpi = import_extra("mpi4py.MPI", "mpi", purpose)
    except RuntimeError as error:  # mpi4py's wheels look for a library when first imported.
        package = "impi_rt" if sys.platform == "win32" else "mpich"  # Intel MPI, or MPICH.
        raise OrndroidsError(
            f"mpi4py found no MPI library. Install your cluster's, or run: pip install {package}"
        ) from error
    if mpi.COMM_WORLD.size < launched_ranks():
        raise OrndroidsError(
            f"the launcher started {launched_ranks()} ranks, but MPI sees {mpi.COMM_WORLD.size}. "
            "Use the mpiexec that belongs to the MPI library that mpi4py loads."
        )
    return mpi
