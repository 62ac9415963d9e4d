"""Reading a process's memory, and judging whether a quantity stayed flat."""

import subprocess

ROUNDS = 10


def resident_megabytes(process_id: int) -> float:
    shown = subprocess.run(["ps", "-o", "rss=", "-p", str(process_id)], capture_output=True)
    return int(shown.stdout) / 1024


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
