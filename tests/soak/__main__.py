"""Long runs that look for leaks and crashes. They are too slow for the test suite.

python -m tests.soak [--ticks 100000] [--minutes 10] [--show-minutes 10] [--seed 0]
"""

import argparse
import sys

from tests.soak.flights import soak_flight
from tests.soak.show import soak_show
from tests.soak.viewer import soak_viewer


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--ticks", type=int, default=100_000, help="of each preset; 0 skips them")
    parser.add_argument("--minutes", type=float, default=10, help="of the viewer; 0 skips it")
    parser.add_argument("--show-minutes", type=float, default=10, help="of a show under MPI")
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    faults = []
    for preset in ("default", "ecosystem") if given.ticks else ():
        faults += soak_flight(preset, given.ticks, given.seed)
    if given.minutes:
        faults += soak_viewer(60 * given.minutes, given.seed)
    if given.show_minutes:
        faults += soak_show(60 * given.show_minutes, given.seed)
    print("\n".join(f"FAILED: {fault}" for fault in faults) or "All flat.")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())
