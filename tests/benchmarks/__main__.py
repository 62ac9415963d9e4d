"""`make bench`: measure everything in one run, and print docs/internals/performance.md's tables.

Name some of the AREAS to run only those.
"""

import os
import platform
import subprocess
import sys
from importlib import import_module
from importlib.metadata import version

AREAS = (
    "release",
    "ticks",
    "neighbours",
    "crowds",
    "formations",
    "drawing",
    "pictures",
    "viewing",
    "cube",
)


def print_table(area):
    print(f"\n### {area.title()}\n\n| Work | Measured | Target | Met |\n|---|---|---|---|")
    for work, measured, target, met in import_module(f"tests.benchmarks.{area}").rows():
        verdict = "" if met is None else "yes" if met else "**no**"
        print(f"| {work} | {measured} | {target} | {verdict} |", flush=True)


if __name__ == "__main__":
    if len(sys.argv) == 2:
        print_table(sys.argv[1])
    else:
        libraries = ", ".join(f"{name} {version(name)}" for name in ("numba", "numpy", "scipy"))
        machine = f"{os.cpu_count()} cores, {platform.machine()}, {platform.system()}"
        print(f"{machine}, Python {platform.python_version()}, {libraries}", flush=True)
        for area in sys.argv[1:] or AREAS:  # A process each, since OpenGL contexts do not mix.
            subprocess.run([sys.executable, "-m", "tests.benchmarks", area], check=True)
