"""Kernels still run under a numba that lacks or has changed the undocumented parts we use."""

import os
import subprocess
import sys

import pytest

from orndroids import Simulation, load_scene

OPTIONS = {"_nrt", "no_cfunc_wrapper", "forceinline", "no_cpython_wrapper"}
PROGRAM = """
import numba, numpy as np
from numba.core import caching, codegen

def changed(*arguments, **named):
    raise RuntimeError("changed")

def drop(*options):  # Misspelt, they fail as unknown ones do: only when compiling begins.
    njit, spell = numba.njit, lambda name: "gone" * (name in options) + name
    numba.njit = lambda *f, **given: njit(*f, **{{spell(k): v for k, v in given.items()}})

def remove(module, name):
    numba.njit(lambda: 0)()  # numba's own modules import it first.
    delattr(module, name)

{damage}
from orndroids.jit.compiling import inline, kernel

@inline
def double(row):
    return 2 * row[0]

@kernel
def fill(rows, out):
    for i in range(len(rows)):
        out[i] = double(rows[i])

fill(np.array([[1.0], [4.0]]), out := np.zeros(2))
assert list(out) == [2, 8]
if fill.stats.cache_hits:
    print("cached")
else:
    counted = "@NRT_" in fill.inspect_llvm(fill.signatures[0])
    print(*double.targetoptions, "counted" * counted)
"""


@pytest.mark.parametrize(
    ("damage", "options", "cached"),
    [
        ("", OPTIONS, True),
        ("drop('_nrt', 'no_cpython_wrapper')", {"forceinline", "no_cfunc_wrapper"}, True),
        ("drop('forceinline', 'no_cfunc_wrapper')", {"_nrt", "no_cpython_wrapper"}, None),
        ("codegen.CPUCodeLibrary.get_defined_functions = changed", OPTIONS, True),
        ("numba.core.event = None", set(), None),
        ("remove(caching, 'FunctionCache')", OPTIONS, None),
        ("caching.FunctionCache.__init__ = changed", OPTIONS, None),
        ("caching.Cache._load_overload = caching.Cache._index_key = changed", OPTIONS, None),
    ],
)
def test_a_changed_numba_costs_only_speed(damage, options, cached, tmp_path):
    def run():
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
        words = [sys.executable, tmp_path / "program.py"]
        done = subprocess.run(words, env=environment, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr
        return set(done.stdout.split())

    (tmp_path / "program.py").write_text(PROGRAM.format(damage=damage))
    said = run()
    assert said & OPTIONS == options
    assert ("counted" in said) == ("_nrt" not in options)
    if cached:
        assert run() == {"cached"}


def test_the_real_kernels_fly_the_same_with_no_option_and_no_cache(tmp_path):
    flight = (
        "import orndroids\n"
        "sim = orndroids.Simulation(orndroids.load_scene('classic'))\n"
        "sim.step(5)\n"
        "print(*sim.frame().position.ravel())\n"
    )
    damage = f"remove(caching, 'FunctionCache'); drop(*{OPTIONS})"
    (tmp_path / "program.py").write_text(PROGRAM.format(damage=damage) + flight)
    printed = subprocess.check_output([sys.executable, tmp_path / "program.py"], text=True)
    sim = Simulation(load_scene("classic"))
    sim.step(5)
    found = [float(word) for word in printed.splitlines()[-1].split()]
    assert found == pytest.approx(sim.frame().position.ravel(), abs=1e-4)


def test_the_width_of_the_search_changes_no_bit(tmp_path):
    program = """if True:
        import sys
        from orndroids.jit import simd
        simd.WIDE = int(sys.argv[1])
        import orndroids
        from orndroids.flock import grid
        sim = orndroids.Simulation(orndroids.load_scene("crowd", numB=10_000))
        sim.step(30)
        print(grid.WIDE, sim.frame().position.tobytes().hex())"""
    flights = []
    for width in ("8", "16"):
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / width)}
        said = subprocess.check_output([sys.executable, "-c", program, width], env=environment)
        assert said.split()[0].decode() == width
        flights.append(said.split()[1])
    assert flights[0] == flights[1]
