"""Reading a process's memory, and judging whether a quantity stayed flat."""

import psutil

ROUNDS = 10


def resident_megabytes(process_id: int) -> float:
    """Leaves out the pages of libraries, which Linux drops and reads again as it likes."""
    memory = psutil.Process(process_id).memory_info()
    return (memory.rss - getattr(memory, "shared", 0)) / 2**20


def early_and_late(readings: list) -> list[list[float]]:
    """Of `ROUNDS` rows of readings, each column's level once it has settled, and at the end.

    The allocator keeps freed memory for a while, so the lowest of a few readings is the truth.
    """
    return [[*map(min, zip(*part, strict=True))] for part in (readings[3:6], readings[-3:])]


def growth(what: str, before: float, after: float, allowed: float) -> list[str]:
    """Print the comparison, and return it as a fault if the rise is more than allowed."""
    line = f"{what}: {before:.0f}, then {after:.0f} (at most {allowed:g} more)"
    print(f"  {line}", flush=True)
    return [line] if after > before + allowed else []
