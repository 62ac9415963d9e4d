"""Reading a process's memory, and judging whether a quantity stayed flat."""

import subprocess


def resident_megabytes(process_id: int) -> float:
    shown = subprocess.run(["ps", "-o", "rss=", "-p", str(process_id)], capture_output=True)
    return int(shown.stdout) / 1024


def growth(what: str, before: float, after: float, allowed: float) -> list[str]:
    """Print the comparison, and return it as a fault if the rise is more than allowed."""
    line = f"{what}: {before:.0f}, then {after:.0f} (at most {allowed:g} more)"
    print(f"  {line}", flush=True)
    return [line] if after > before + allowed else []
