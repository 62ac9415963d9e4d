"""Fly the published experiments, and write docs/models.md and its plots from what they gave."""

import math
from pathlib import Path
from string import Template

import numpy as np

from orndroids import __version__
from orndroids.lab.plots import figure
from tests.models import experiments
from tests.models.experiments import SEEDS, STATES

HERE = Path(__file__).parent
DOCS = HERE.parents[1] / "docs"
PUBLISHED = {"swarm": (0.17, 0.25), "torus": (0.25, 0.94), "parallel": (0.91, 0.08)}
PUBLISHED_FALLING = (0.92, 0.10)
NEAR = 0.05  # Further than this from a published value is a miss.
BLUE, ORANGE, GREEN = "#0072b2", "#d55e00", "#009e73"
STAR = {"marker": "*", "markersize": 15, "markeredgecolor": "black", "linestyle": "", "zorder": 1.9}


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(str, cells))} |" for cells in lines)


def spread(values):
    return f"{np.mean(values):.2f} ± {np.std(values, ddof=1):.2f}"


def beside(published, flown):
    """Published polarization and milling, ours over the seeds, and how they differ."""
    gaps = zip("pm", np.mean(flown, axis=0) - published, strict=True)
    misses = [f"{name} by {gap:+.2f}" for name, gap in gaps if abs(gap) > NEAR]
    ours = ", ".join(map(spread, np.transpose(flown)))
    return "{:.2f}, {:.2f}".format(*published), ours, " and ".join(misses) or "none"


def couzin(axes):
    rows = []
    for (state, (words, holds)), colour in zip(STATES.items(), (BLUE, ORANGE, GREEN), strict=True):
        flown = [experiments.couzin(state, seed) for seed in SEEDS]
        passed = f"{sum(holds(*each) for each in flown)} of {len(SEEDS)} have {words}"
        rows.append((f"`couzin-{state}`", *beside(PUBLISHED[state], flown), passed))
        axes.plot(*np.transpose(flown), "o", color=colour, alpha=0.7, label=state)
        axes.plot(*PUBLISHED[state], color=colour, **STAR)
    wide = [experiments.couzin("parallel", seed, **experiments.zones(11, 25)) for seed in SEEDS]
    ours = ", ".join(map(spread, np.transpose(wide)))
    rows.append(("highly parallel (radii 11 and 25)", "none found", ours, "", ""))
    axes.plot([], color="white", label="published", **STAR)
    axes.set(xlabel="polarization", ylabel="milling", xlim=(0, 1), ylim=(0, 1))
    axes.set_title("The three states, a dot for each seed")
    axes.legend()
    return table(("State", "Published p, m", "Ours", "Miss", "Seeds"), rows)


def hysteresis(*pair):
    rising = [1 + step / 4 for step in range(13)]
    flown = np.array([experiments.hysteresis(seed, rising + rising[-2::-1]) for seed in SEEDS])
    ways = {"rising": flown[:, : len(rising)], "falling": flown[:, len(rising) - 1 :][:, ::-1]}
    published = {"rising": PUBLISHED["torus"], "falling": PUBLISHED_FALLING}
    for at, (axes, name) in enumerate(zip(pair, ("polarization", "milling"), strict=True)):
        for (way, values), colour, arrow in zip(ways.items(), (ORANGE, GREEN), "><", strict=True):
            mean, deviation = values[..., at].mean(axis=0), values[..., at].std(axis=0, ddof=1)
            axes.errorbar(rising, mean, deviation, color=colour, marker=arrow, capsize=2, label=way)
            axes.plot(2, published[way][at], color=colour, **STAR)
        axes.set(xlabel="orientation radius", ylabel=name, ylim=(0, 1), title=f"Hysteresis: {name}")
        axes.legend()
    rows = []
    for way, state in (("rising", "torus"), ("falling", "parallel")):
        at_two = ways[way][:, rising.index(2)]
        held = sum(STATES[state][1](*each) for each in at_two)
        rows.append((way, *beside(published[way], at_two), f"{held} of {len(SEEDS)} are {state}"))
    return table(("Radius 2, while", "Published p, m", "Ours", "Miss", "Seeds"), rows)


def vicsek(local, everyone):
    etas, counts = np.arange(0.5, 5.1, 0.5), (100, 400, 1600)
    flown = {
        count: np.array([[experiments.vicsek(eta, s, count) for s in SEEDS] for eta in etas])
        for count in counts
    }
    for (count, values), colour in zip(flown.items(), (GREEN, BLUE, ORANGE), strict=True):
        bars = values.mean(axis=1), values.std(axis=1, ddof=1)
        local.errorbar(etas, *bars, color=colour, marker="o", capsize=2, label=f"{count:,} Orns")
    local.axvline(2.9, color="black", linestyle=":", label="published transition")
    local.set_title("Density 4, radius 1")

    exact = np.sinc(etas / (2 * math.pi))
    whole = [experiments.vicsek(eta, 0, steps=200, **{"alignment.radius": 8}) for eta in etas]
    everyone.plot(etas, exact, color="black", label="sin(η/2) / (η/2)")
    everyone.plot(etas, whole, "o", color=BLUE, label="400 Orns")
    everyone.set_title("Everyone in range")
    for axes in (local, everyone):
        axes.set(xlabel="noise η (radians)", ylabel="polarization", ylim=(0, 1.02))
        axes.legend()
    header = "η", *(f"{count:,} Orns" for count in counts), "Everyone in range", "Exact"
    rows = [
        (eta, *(spread(flown[n][at]) for n in counts), f"{whole[at]:.3f}", f"{exact[at]:.3f}")
        for at, eta in enumerate(etas)
    ]
    return table(header, rows)


def starlings(order, length):
    rows = []
    for count, seeds in ((200, SEEDS), (1000, SEEDS), (4000, SEEDS), (20_000, SEEDS[:3])):
        flown = [experiments.starlings(count, seed) for seed in seeds]
        polarization, reach, extent = (
            np.array([each[name] for each in flown])
            for name in ("polarization", "correlation_length", "extent")
        )
        gaps = {"p": polarization.mean() - 0.96, "ξ / L": (reach / extent).mean() - 0.35}
        misses = [f"{name} by {gap:+.2f}" for name, gap in gaps.items() if abs(gap) > NEAR]
        ours = spread(polarization), spread(reach / extent), " and ".join(misses) or "none"
        rows.append((f"{count:,} Orns, {len(seeds)} seeds", *ours))
        order.plot([f"{count:,}"] * len(seeds), polarization, "o", color=BLUE, alpha=0.7)
        length.plot(extent, reach, "o", color=BLUE, alpha=0.7)
    order.axhspan(0.93, 0.99, color=ORANGE, alpha=0.2, label="published: 0.96 ± 0.03")
    order.set(xlabel="Orns", ylabel="polarization", ylim=(0, 1.02))
    length.axline((0, 0), slope=0.35, color=ORANGE, label="published: ξ = 0.35 L")
    length.set(xlabel="extent L", ylabel="correlation length ξ")
    order.legend()
    length.legend()
    published = "published", "0.96 ± 0.03", "0.35", ""
    return table(("Flock", "Polarization p", "ξ / L", "Miss"), [published, *rows])


def main():
    (DOCS / "models").mkdir(exist_ok=True)
    found = {"version": __version__, "near": NEAR}
    with figure(DOCS / "models" / "couzin.png", 1, 3, (12, 3.8)) as grid:
        found |= {"couzin": couzin(grid[0]), "hysteresis": hysteresis(*grid[1:])}
    with figure(DOCS / "models" / "vicsek.png", 1, 2, (9, 3.8)) as grid:
        found["vicsek"] = vicsek(*grid)
    with figure(DOCS / "models" / "starlings.png", 1, 2, (9, 3.8)) as grid:
        found["starlings"] = starlings(*grid)
    page = Template((HERE / "page.md").read_text("utf-8")).substitute(found)
    (DOCS / "models.md").write_text(page, "utf-8")
    print(f"Wrote {DOCS / 'models.md'}")


if __name__ == "__main__":
    main()
