"""Fly the published experiments, and write docs/internals/models.md and its plots."""

import math
from pathlib import Path
from string import Template

import numpy as np

from orndroids import __version__
from orndroids.lab.plots import figure
from tests.presets import experiments, leaders, murmuration
from tests.presets.experiments import SEEDS, STATES

HERE = Path(__file__).parent
DOCS = HERE.parents[1] / "docs"
# Second-hand: we can name no source for these.
REFERENCE = {"swarm": (0.17, 0.25), "torus": (0.25, 0.94), "parallel": (0.91, 0.08)}
REFERENCE_FALLING = (0.92, 0.10)
FIELD = {
    "polarization": ("Polarization", "0.96 ± 0.03"),
    "together": ("Share of the time that one group holds 90%", ""),
    "spacing": ("Median nearest neighbour, m", "0.7 to 1.5"),
    "speed": ("Speed, m/s", "10.6"),
    "vertical": ("Vertical share of the flock's heading", "0.13"),
    "width": ("Middle axis, over the shortest", "2.8"),
    "length": ("Longest axis, over the shortest", "5.6"),
    "turn_speed": ("Speed of a turn's front, m/s", "10 to 40"),
    "roll_speed": ("Speed of a dark wave, m/s", "13"),
    "correlation": ("Correlation length, over the extent", "0.35"),
}
FLIGHTS = {200: SEEDS, 2000: SEEDS, 30_000: SEEDS, 200_000: SEEDS[:1]}
INFORMED = {20: (0, 1, 2, 3, 4, 6), 100: (0, 1, 2, 3, 5, 10)}
STATE_SEEDS, LEADER_SEEDS = range(40), range(60)
NEAR = 0.05  # Further than this from a reference value is named.
BLUE, ORANGE, GREEN = "#0072b2", "#d55e00", "#009e73"
STAR = {"marker": "*", "markersize": 15, "markeredgecolor": "black", "linestyle": "", "zorder": 1.9}


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(str, cells))} |" for cells in lines)


def spread(values):
    deviation = f" ± {np.std(values, ddof=1):.2f}" if len(values) > 1 else ""
    return f"{np.mean(values):.2f}{deviation}"


def beside(reference, flown):
    """The reference polarization and milling, ours over the seeds, and how they differ."""
    gaps = zip("pm", np.mean(flown, axis=0) - reference, strict=True)
    misses = [f"{name} by {gap:+.2f}" for name, gap in gaps if abs(gap) > NEAR]
    ours = ", ".join(map(spread, np.transpose(flown)))
    return "{:.2f}, {:.2f}".format(*reference), ours, " and ".join(misses) or "none"


def couzin(axes):
    rows = []
    for (state, (words, holds)), colour in zip(STATES.items(), (BLUE, ORANGE, GREEN), strict=True):
        flown = [experiments.couzin(state, seed) for seed in STATE_SEEDS]
        passed = f"{sum(holds(*each) for each in flown)} of {len(flown)} have {words}"
        rows.append((f"`couzin-{state}`", *beside(REFERENCE[state], flown), passed))
        axes.plot(*np.transpose(flown), "o", color=colour, alpha=0.7, label=state)
        axes.plot(*REFERENCE[state], color=colour, **STAR)
    wide = [experiments.couzin("parallel", seed, **experiments.zones(11, 25)) for seed in SEEDS]
    ours = ", ".join(map(spread, np.transpose(wide)))
    rows.append(("highly parallel (radii 11 and 25)", "none found", ours, "", ""))
    axes.plot([], color="white", label="second-hand reference", **STAR)
    axes.set(xlabel="polarization", ylabel="milling", xlim=(0, 1), ylim=(0, 1))
    axes.set_title("The three states, a dot for each seed")
    axes.legend()
    return table(("State", "Reference p, m", "Ours", "Difference", "Seeds"), rows)


def hysteresis(*pair):
    rising = [1 + step / 4 for step in range(13)]
    flown = np.array([experiments.hysteresis(seed, rising + rising[-2::-1]) for seed in SEEDS])
    ways = {"rising": flown[:, : len(rising)], "falling": flown[:, len(rising) - 1 :][:, ::-1]}
    reference = {"rising": REFERENCE["torus"], "falling": REFERENCE_FALLING}
    for at, (axes, name) in enumerate(zip(pair, ("polarization", "milling"), strict=True)):
        for (way, values), colour, arrow in zip(ways.items(), (ORANGE, GREEN), "><", strict=True):
            mean, deviation = values[..., at].mean(axis=0), values[..., at].std(axis=0, ddof=1)
            axes.errorbar(rising, mean, deviation, color=colour, marker=arrow, capsize=2, label=way)
            axes.plot(2, reference[way][at], color=colour, **STAR)
        axes.set(xlabel="orientation radius", ylabel=name, ylim=(0, 1), title=f"Hysteresis: {name}")
        axes.legend()
    rows = []
    for way, state in (("rising", "torus"), ("falling", "parallel")):
        at_two = ways[way][:, rising.index(2)]
        held = sum(STATES[state][1](*each) for each in at_two)
        rows.append((way, *beside(reference[way], at_two), f"{held} of {len(SEEDS)} are {state}"))
    return table(("Radius 2, while", "Reference p, m", "Ours", "Difference", "Seeds"), rows)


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


def informed_leaders(axes):
    rows = []
    for (size, informed), colour in zip(INFORMED.items(), (BLUE, ORANGE), strict=True):
        flown = np.array([leaders.curve(size, informed, seed) for seed in LEADER_SEEDS])
        (accuracy, whole), shares = flown.mean(axis=0), 100 * np.array(informed) / size
        error = flown[:, 0].std(axis=0, ddof=1) / len(flown) ** 0.5
        axes.errorbar(
            shares, accuracy, error, c=colour, marker="o", capsize=2, label=f"{size} Orns"
        )
        rows += [
            (size, f"{n} ({n / size:.0%})", f"{mean:z.2f} ± {off:.2f}", f"{kept:.0%}")
            for n, mean, off, kept in zip(informed, accuracy, error, whole, strict=True)
        ]
    axes.set(xlabel="share informed, %", ylabel="accuracy", title="Informed leaders")
    axes.legend(loc="lower right")
    return table(("Group", "Informed", "Accuracy", "Still one group"), rows)


def starlings():
    return starlings_table(
        {n: [murmuration.flight(n, s, correlation=True) for s in FLIGHTS[n]] for n in FLIGHTS}
    )


def starlings_control():
    found = (spread([murmuration.control(n, seed) for seed in FLIGHTS[n]]) for n in FLIGHTS)
    return "The same, with the rules off", "", *found


def starlings_table(flown):
    rows = [
        (words, field, *(spread([each[key] for each in found]) for found in flown.values()))
        for key, (words, field) in FIELD.items()
    ]
    rows.append(starlings_control())
    met = [
        f"{sum(not murmuration.misses(each, count) for each in found)} of {len(found)}"
        for count, found in flown.items()
    ]
    rows.append(("Seeds within every limit in tests/presets/murmuration.py", "", *met))
    return table(("Measure", "Field", *(f"{count:,} birds" for count in flown)), rows)


def main():
    found = {"version": __version__, "near": NEAR}
    with figure(DOCS / "images" / "model-couzin.png", 1, 3, (12, 3.8)) as grid:
        found |= {"couzin": couzin(grid[0]), "hysteresis": hysteresis(*grid[1:])}
    with figure(DOCS / "images" / "model-vicsek.png", 1, 2, (9, 3.8)) as grid:
        found["vicsek"] = vicsek(*grid)
    with figure(DOCS / "images" / "model-leaders.png", 1, 1, (6, 3.8)) as grid:
        found["leaders"] = informed_leaders(*grid)
    found["starlings"] = starlings()
    page = Template((HERE / "page.md").read_text("utf-8")).substitute(found)
    (DOCS / "internals" / "models.md").write_text(page, "utf-8")
    print(f"Wrote {DOCS / 'internals' / 'models.md'}")


if __name__ == "__main__":
    main()
