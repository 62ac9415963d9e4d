"""A kernel's cache entry goes stale when anything that is compiled into it changes."""

import os
import subprocess
import sys
from types import ModuleType

import pytest

from orndroids.jit.cache import code_digest

LIBRARY = """
import enum, typing
import numpy as np
from orndroids.jit.compiling import inline
from orndroids.jit.simd import lesser as pick

SCALE, NAME, CAST = np.float32(2), "one", np.float32
TABLE = np.arange(2000.0)
NESTED = (1, (np.array([0.5]),))

class Pair(typing.NamedTuple):
    left: float
    right: float = 1.0

class Kind(enum.IntEnum):
    NEAR = 1

def adder(amount):
    return inline(lambda x: x + amount)

add = adder(3)

@inline
def inner(a, b, by=5):
    return pick(a, b) * SCALE * by

@inline
def outer(x):
    'Words.'
    # A comment.
    if NAME in {"one", "two", "three"}:
        x = [inner(a=x, b=7) for _ in range(2)][0]
    return add(CAST(x)) + TABLE[1000] + NESTED[1][0][0] + Pair(x).left + Kind.NEAR + other.LIMIT
"""


def digest_of(source, limit=1):
    other = ModuleType("other")
    other.LIMIT = limit
    scope = {"other": other, "__name__": "library"}
    exec(source, scope)
    return code_digest(scope["outer"].py_func)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("* SCALE * by", "* SCALE + by"),
        ("float32(2)", "float32(2.0000002)"),
        ("np.float32(2)", "np.float64(2)"),
        ('"one", np', '"two", np'),
        ('"one", np.float32', '"one", np.int32'),
        ("np.arange(2000.0)", "np.arange(2000.0); TABLE[1000] = 0"),
        ("0.5", "0.50000000001"),
        ("left: float\n    right: float = 1.0", "right: float\n    left: float = 1.0"),
        ("= 1.0", "= 2.0"),
        ("NEAR = 1", "NEAR = 2"),
        ("adder(3)", "adder(4)"),
        ("by=5", "by=6"),
        ("b=7", "b=8"),
        ("a, b, by=5):\n    return pick(a, b)", "b, a, by=5):\n    return pick(b, a)"),
        ('"three"', '"four"'),
        ("lesser as", "greater as"),
    ],
)
def test_the_digest_follows_all_that_is_compiled_in(old, new):
    assert old in LIBRARY
    assert digest_of(LIBRARY.replace(old, new)) != digest_of(LIBRARY)


def test_the_digest_follows_another_modules_constant():
    assert digest_of(LIBRARY, limit=2) != digest_of(LIBRARY)


def test_the_digest_ignores_words_and_line_numbers():
    edited = "\n\n" + LIBRARY.replace("Words.", "Others.").replace("A comment.", "More.")
    assert digest_of(edited) == digest_of(LIBRARY)


def test_the_digest_is_the_same_in_every_process():
    program = """if True:
        from tests.jit.test_cache import LIBRARY, code_digest, digest_of
        from orndroids import Simulation
        from orndroids.jit.compiling import kernels
        print(digest_of(LIBRARY), *sorted(code_digest(kernel.py_func) for kernel in kernels()))"""
    first, second = (
        subprocess.check_output(
            [sys.executable, "-c", program], env=os.environ | {"PYTHONHASHSEED": seed}
        )
        for seed in "12"
    )
    assert first == second and len(first.split()) > 20


def test_an_edited_helper_or_named_tuple_is_compiled_again(tmp_path):
    parts = """if True:
        from collections import namedtuple
        from orndroids.jit.compiling import inline
        Pair = namedtuple("Pair", "{fields}")
        scaled = inline(lambda x: x * {scale})"""
    program = """if True:
        from orndroids.jit.compiling import kernel
        from parts import scaled
        import parts

        @kernel
        def first(pair):
            return scaled(pair.a)

        print(first(parts.Pair(a=1, b=10)), len(first.stats.cache_hits))"""
    (tmp_path / "program.py").write_text(program)

    def run(fields, scale):
        """The answer, and whether it came from the cache."""
        (tmp_path / "parts.py").write_text(parts.format(fields=fields, scale=scale))
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        command = [sys.executable, "-B", tmp_path / "program.py"]
        return subprocess.check_output(command, env=environment, text=True).split()

    assert run("a b", 2) == ["2", "0"]
    assert run("a b", 2) == ["2", "1"]
    assert run("b a", 2) == ["2", "0"]
    assert run("a b", 3) == ["3", "0"]
    assert len(list(tmp_path.rglob("*.nbc"))) == 1  # The stale entries are gone.


def test_threads_that_load_a_kernel_together_all_find_its_entry():
    fly = (
        "import sys; from orndroids import Simulation, load_scene;"
        "from orndroids.jit import workers; sys.setswitchinterval(1e-6);"
        "Simulation(load_scene('crowd', numB=60_000)).step(2); print(workers.has_compiled())"
    )
    launch = [sys.executable, "-c", fly]
    four_threads = os.environ | {"NUMBA_NUM_THREADS": "4"}
    subprocess.run(launch, env=four_threads | {"NUMBA_NUM_THREADS": "1"}, check=True)
    assert subprocess.check_output(launch, env=four_threads, text=True).strip() == "False"
