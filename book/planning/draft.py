"""Write the margins and the power of each claim into book/plan.yml, from the published results and the pilots.

Run as: python book/planning/draft.py    It keeps the plan's seed, runs and repeats, and refuses a frozen plan.
"""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import yaml

from reprolib import Arm, Claim, Comparison, Results, Run
from reprolib.papers.health import claims as health
from reprolib.registry import find_paper
from reprolib.study.blocks import BLOCKS
from reprolib.study.findings import Finding, margin_of
from reprolib.study.intervals import Estimate
from reprolib.study.judge import verdict_of_claim
from reprolib.study.plan import Listed, Plan
from reprolib.study.result_files import read_csv

BOOK = Path(__file__).parents[1]
FILE = BOOK / "plan.yml"
DRAWS, AIM, MORE_REPEATS = 1_000, 0.8, (10, 20, 50)
AMAZON, PHOTOS = ["music", "clothing", "cell_phones"], ["mango", "ikea"]
DECIDING = {
    **{claim: AMAZON for claim in ("C1", "C2", "C4", "C6", "C8")},
    **{claim: PHOTOS for claim in ("C3", "C5")},
    "C7": ["music", "clothing"],
    **{f"D{number}": ["ml-1m"] for number in range(1, 5)},
    **{f"H{n}": [name for name, ids in health.DECIDED_BY.items() if f"H{n}" in ids] for n in range(1, 10)},
    **{claim: ["lastfm"] for claim in ("W1", "W6")},
    **{f"W{number}": ["lastfm", "radio-playlists"] for number in range(2, 6)},
}
NO_POWER = {
    "C6": "Our three categories differ in their kinds of features, so only some parts can be judged.",
    "C7": "There is no Electronics, so only the part on Clothing and the stated cause can be judged.",
    "W1": "The totals need the whole file, so only the mean length can be judged. It has no seed.",
}
PEOPLE = dict(zip(health.TRIALS, (8_286, 2_247, 19_435), strict=True))  # by whom the trials are pooled


class Noise(NamedTuple):
    """Of one comparison on one data set."""

    comparison: Comparison
    margin: float
    of_repeat: float  # the standard deviation of one repeat
    of_units: float  # the standard error that no number of repeats lowers
    unit_freedom: float


def noises(run: Listed, claim: Claim, under: tuple[str, str]) -> Iterator[Noise]:
    """From the published run where it has the figures, and else from a pilot on validation rows."""
    folder, file = BOOK / "results" / run.chapter / run.name, BOOK / "planning/pilots" / f"{run.name}.csv"
    published = Results.read(folder) if folder.exists() else None
    pilot = read_csv(file).set_index(["protocol", "recipe", "claim", "comparison"]) if file.exists() else pd.DataFrame()
    for comparison in claim.comparisons:
        if published and (noise := _published_noise(published, claim, comparison, under)):
            wider = _widening(published, run)
            yield noise._replace(of_repeat=wider * noise.of_repeat, of_units=wider * noise.of_units)
        elif (label := (*under, claim.id, comparison.name)) in pilot.index:
            row = pilot.loc[label]
            of_repeat = row["repeat_error"] * math.sqrt(row["repeat_freedom"] + 1)
            yield Noise(comparison, row["margin"], of_repeat, row["unit_error"], row["unit_freedom"])


def _widening(published: Results, run: Listed) -> float:
    """Errors grow by the root of the cut, where the plan takes fewer links than the published run did."""
    links = published.manifest["data"]["used"].get("links", 1)
    return math.sqrt(links / min(links, run.parameters.get("max_links", links)))


def _published_noise(results: Results, claim: Claim, comparison: Comparison, under: tuple[str, str]) -> Noise | None:
    """Those runs had one split and one search, so the noise of both is added to that of their seeds."""
    arms = [arm for arm in (comparison.first, comparison.second) if isinstance(arm, Arm)]
    levels = [results.estimate(Run(*under, *arm), comparison.metric, comparison.slice) for arm in arms]
    if not all(levels):
        return None
    gap = _published_gap(results, claim, comparison, under)
    rival = levels[-1].mean if arms[1:] else comparison.second
    searches = [levels[0].mean * _search_spread(results, arm.model, under, comparison.metric) for arm in arms]
    # Half of the units' variance is taken to move to the repeats, five times over where each tests a fifth in time.
    # Links already had a fold in each repeat.
    moved = 0.0 if results.manifest["chapter"] == "cprfa" else gap.unit_error**2 / 2
    seeds = gap.repeat_error**2 * (gap.repeat_freedom + 1)
    of_repeat = math.sqrt(seeds + sum(spread**2 for spread in searches) + (5 if under[0] == "strict" else 1) * moved)
    margin, of_units = _margin(comparison, results, under, rival), math.sqrt(gap.unit_error**2 - moved)
    return Noise(comparison, margin, of_repeat, of_units, min(gap.unit_freedom, BLOCKS - 1))


def _published_gap(results: Results, claim: Claim, comparison: Comparison, under: tuple[str, str]) -> Estimate:
    """A comparison that those runs did not make takes the largest errors among its claim's others."""
    rows = results.select("comparisons", protocol=under[0], recipe=under[1], claim=claim.id).dropna(subset="mean")
    same = rows[rows["comparison"] == comparison.name]
    return Estimate(*(same if len(same) else rows)[list(Estimate._fields)].max())


def _margin(comparison: Comparison, results: Results, under: tuple[str, str], rival: float) -> float:
    width = comparison.below - comparison.above
    return width / 2 if math.isfinite(width) else margin_of(comparison, results, under, rival)


def _search_spread(results: Results, model: str, under: tuple[str, str], metric: str) -> float:
    """How much the best of a model's trials varies when they are drawn again, as a share of that best."""
    goal = "task=rating" if "rmse" in metric else "task=ranking"
    trials = results.select("trials", protocol=under[0], recipe=under[1], model=model, setting=["", goal])["validation"]
    if len(trials) < 2:
        return 0.0
    return float(np.random.default_rng(0).choice(trials, (DRAWS, len(trials))).max(axis=1).std() / abs(trials.max()))


def power(found: Sequence[tuple[str, int, Noise]], in_margins: float, pooled_by: dict[str, int]) -> float:
    """The share of simulated studies that decide the claim, when every true gain is so many margins."""
    rng, decided = np.random.default_rng(0), 0
    for _ in range(DRAWS):
        by_run: dict[str, list[Finding]] = {}
        for name, repeats, noise in found:
            by_run.setdefault(name, []).append(_drawn(name, noise, repeats, in_margins, rng))
        drawn = [finding for findings in by_run.values() for finding in findings]
        if pooled_by:
            together = health.pooled([by_run[name] for name in pooled_by], list(pooled_by.values()))
            drawn += [finding._replace(part=f"pooled {finding.part}") for finding in together]
        decided += verdict_of_claim(drawn) != "inconclusive"
    return round(decided / DRAWS, 2)


def _drawn(name: str, noise: Noise, repeats: int, in_margins: float, rng: np.random.Generator) -> Finding:
    comparison, error = noise.comparison, noise.of_repeat / math.sqrt(repeats)
    if math.isinf(comparison.above):  # lower is better; a bound with no margin is missed or met by its own size
        truth = comparison.below - (in_margins * noise.margin if noise.margin else (in_margins - 1) * comparison.below)
    else:
        truth = in_margins * noise.margin
    seen_error = error * math.sqrt(rng.chisquare(repeats - 1) / (repeats - 1))
    mean = rng.normal(truth, math.hypot(error, noise.of_units))
    gap = Estimate(mean, seen_error, repeats - 1, noise.of_units, noise.unit_freedom)
    return Finding(
        "", "", gap, comparison.above, comparison.below, part=f"{name} {comparison.part}", margin=noise.margin
    )


def described(claim: Claim, runs: Sequence[Listed]) -> dict[str, Any]:
    parts = list(dict.fromkeys(one.part for one in claim.comparisons if one.decides and one.part))
    entry = {"statement": claim.statement, "decided_by": [run.name for run in runs], "parts_on_each": parts or ["one"]}
    if claim.id in NO_POWER:
        return entry | {"untestable_as_a_whole": NO_POWER[claim.id]}
    powers = {}
    for under in claim.deciding_conditions:
        found = [
            (run.name, run.parameters["repeats"], noise)
            for run in runs
            for noise in noises(run, claim, under)
            if noise.comparison.decides
        ]
        if found:
            pooled_by = PEOPLE if claim.id == "H8" else {}
            powers[", ".join(under)] = _powers(found, pooled_by)
    return entry | {"power": powers}


def _powers(found: Sequence[tuple[str, int, Noise]], pooled_by: dict[str, int]) -> dict[str, Any]:
    figures: dict[str, Any] = {"no_effect": power(found, 0, pooled_by), "twice_the_margin": power(found, 2, pooled_by)}
    if min(figures.values()) >= AIM:
        return figures
    for repeats in MORE_REPEATS:
        more = [(name, max(repeats, planned), noise) for name, planned, noise in found]
        if min(power(more, gain, pooled_by) for gain in (0, 2)) >= AIM:
            return figures | {"aim_needs": f"{repeats} repeats"}
    return figures | {"aim_needs": "more data"}


def main() -> None:
    plan, text = Plan.read(FILE), FILE.read_text(encoding="utf-8")
    if plan.status != "draft":
        raise SystemExit("The plan is frozen. List any change to it under deviations, by hand.")
    plan.claims = {}
    for run in plan.runs:
        run.margins = {}
        for claim in find_paper(run.chapter).claims:
            for under in claim.conditions:
                if margins := {one.comparison.name: float(f"{one.margin:.3g}") for one in noises(run, claim, under)}:
                    run.margins.setdefault(claim.id, {})[", ".join(under)] = margins
    for chapter in dict.fromkeys(run.chapter for run in plan.runs):
        for claim in find_paper(chapter).claims:
            runs = [run for run in plan.runs if run.chapter == chapter and run.name in DECIDING[claim.id]]
            plan.claims[claim.id] = described(claim, runs)
    content = plan.model_dump()
    ordered = {name: content[name] for name in ("status", "seed", "deviations", "claims", "runs")}
    heading = "".join(line for line in text.splitlines(keepends=True) if line.startswith("#"))
    body = yaml.safe_dump(ordered, sort_keys=False, default_flow_style=None, width=120, allow_unicode=True)
    FILE.write_text(heading + body, encoding="utf-8")


if __name__ == "__main__":
    main()
