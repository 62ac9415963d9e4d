"""The long checks: flock quality over many seeds, liveliness, and the ecosystem's survival.

Run with `make validate`. It takes about a quarter of an hour of processor time.
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np

from orndroids import Simulation, load_scene
from tests.flock.liveliness import NAMES, at_count
from tests.simulation.flocks import SIZES, frames, is_good, settled_quality

SEEDS = {25: 100, 500: 30, 5000: 8, 20_000: 4}
COUNTS = (400, 10_000, 100_000)


def after_start_and_scatter(count, tribes, seed):
    sim = Simulation(load_scene(numB=count, numTribes=tribes, seed=seed))
    started = settled_quality(sim)
    sim.scatter()
    return started, settled_quality(sim)


def fewest_in_ten_minutes(seed):
    sim = Simulation(load_scene("ecosystem", seed=seed))
    counts = [[len(f.food), *np.bincount(f.tribe, minlength=2)] for f in frames(sim, 600, 60)]
    return np.min(counts, axis=0)


def main():
    passed, medians = True, []
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        print("Orns/tribes, runs: worst polarization, purity and spacing; median distance")
        for count, tribes in SIZES:
            jobs = [
                pool.submit(after_start_and_scatter, count, tribes, s) for s in range(SEEDS[count])
            ]
            runs = np.concatenate([job.result() for job in jobs])
            medians += list(runs[:, 3])
            passed &= is_good(*runs.min(axis=0))
            worst, typical = runs.min(axis=0)[:3].round(3), runs[:, 3].mean()
            print(f"{count}/{tribes}, {len(runs)}: {worst}; {typical:.2f}", flush=True)
        print(f"Orns: {', '.join(NAMES)}")
        lively = list(pool.map(at_count, COUNTS))
        for count, measures in zip(COUNTS, lively, strict=True):
            passed &= bool((measures > 0.8 * lively[0]).all())
            print(f"{count}: {measures.round(2)}", flush=True)
        print("ecosystem, by seed: fewest plants, grazers and hunters in ten minutes")
        fewest = np.array(list(pool.map(fewest_in_ten_minutes, range(10))))
        print(fewest)
    return passed and max(medians) < 2 * min(medians) and fewest.all(axis=1).sum() >= 9


if __name__ == "__main__":
    sys.exit(not main())
