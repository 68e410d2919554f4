"""How often the judge errs, in simulated studies whose true gain is known.

Run as: python benchmarks/judge_errors.py    (a few minutes; it writes book/results/benchmarks/judge_errors.csv)
"""

from collections import Counter
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from reprolib.study.blocks import BLOCKS, summed
from reprolib.study.failures import RESTARTS, Check, until_sound
from reprolib.study.findings import Finding
from reprolib.study.intervals import estimate
from reprolib.study.judge import verdict_of_claim

RESULT = Path(__file__).parents[1] / "book/results/benchmarks/judge_errors.csv"
STUDIES, REPEATS = 4_000, 5
FAILED_BY, MISSED_SHARE = 15.0, 0.05  # what a failed fit loses, and how often the rule overlooks one
SHAPES = {"one comparison": (1, 1), "3 parts of 3 rivals": (3, 3)}


class Noise(NamedTuple):
    """Standard deviations in units of the margin. That of the ``units`` is of their mean."""

    search: float = 0.0
    seed: float = 0.0
    units: float = 0.0
    failures: float = 0.0  # the chance that a fit of the claim's own model fails
    n_units: int = 1_000
    unevenness: float = 1.0  # the deviation of the logarithm of a unit's weight
    rivals_search: bool = True  # else the noise of the difference is as skewed as that of one search


NOISES = {
    "searches": Noise(search=0.45),
    "seeds": Noise(seed=0.45),
    "units": Noise(units=0.35, unevenness=0.7),
    "77 uneven units": Noise(units=0.35, n_units=77),
    "failed fits": Noise(seed=0.45, failures=0.2),
    "all together": Noise(0.25, 0.2, 0.2, 0.2),
    "one model's search alone": Noise(search=0.45, rivals_search=False),
}


def one_part(gain: float, noise: Noise, n_rivals: int, rng: np.random.Generator) -> list[Any]:
    """The estimated gain over each rival on one data set, from blocks as a run would store them."""
    block, weights = rng.integers(BLOCKS, size=noise.n_units), rng.lognormal(0, noise.unevenness, noise.n_units)
    spread = noise.units * weights.sum() / np.linalg.norm(weights) / np.sqrt(2)

    def figure(level: float, search: float, failures: float) -> dict[int, np.ndarray]:
        lasting, repeats = rng.normal(0, spread, noise.n_units), {}
        for repeat in range(REPEATS):
            # A search now and then falls far short of the best settings, and never overshoots them.
            shift = level + search * (1 - rng.exponential()) + rng.normal(0, noise.seed) - loss(failures, rng)
            repeats[repeat] = summed(block, shift + lasting + rng.normal(0, spread / 2, noise.n_units), weights)
        return repeats

    ours = figure(gain, noise.search, noise.failures)
    return [estimate(ours, figure(0.0, noise.search * noise.rivals_search, 0.0)) for _ in range(n_rivals)]


def loss(chance: float, rng: np.random.Generator) -> float:
    """What is lost in the fit that counts, after the restarts."""
    check = Check(lambda has_failed, _: float(not has_failed or rng.random() < MISSED_SHARE), 0.5, RESTARTS)
    fit: Any = until_sound(lambda _: rng.random() < chance, 0, None, check)[0]
    return FAILED_BY * fit


def verdict_shares(gain: float, noise: Noise, shape: tuple[int, int], n_studies: int) -> dict[str, float]:
    """The shares of false verdicts and of each verdict, where every comparison has this true gain."""
    (n_parts, n_rivals), rng, verdicts = shape, np.random.default_rng(0), Counter[str]()
    for _ in range(n_studies):
        found = [
            Finding("X", "gain", gap, part=str(part), margin=1.0)
            for part in range(n_parts)
            for gap in one_part(gain, noise, n_rivals, rng)
        ]
        verdicts[verdict_of_claim(found)] += 1
    false = ["contradicted", "mixed", "reproduced"] if gain == 0 else ["contradicted", "mixed", "no-gain"]
    shares = {name: verdicts[name] / n_studies for name in ("reproduced", "no-gain", "inconclusive")}
    return {"false": sum(verdicts[name] for name in false) / n_studies, **shares}


if __name__ == "__main__":
    rows = [
        {"noise": noise, "claim": shape, "true gain": gain, "studies": STUDIES}
        | verdict_shares(gain, NOISES[noise], SHAPES[shape], STUDIES)
        for noise, shape, gain in product(NOISES, SHAPES, (0, 1, 2))
    ]
    pd.DataFrame(rows).to_csv(RESULT, index=False)
