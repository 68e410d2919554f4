"""Whether a column of numbers is a scale of ratings, a scale with codes among it, or counts."""

import numpy as np
import pandas as pd

from reprolib.data.files import Named, line_error

FEWEST_ROWS = 50  # fewer show no shape
MOST_CODES = 5
SHORTEST_SCALE = 5  # a scale to five may skip some of its values
SKEW = 0.2  # nine in ten counts lie in this lowest part of their range, which no scale's ratings do


def are_counts(values: np.ndarray) -> bool:
    """Whether the values look like counts: most are small, and a long tail is far larger."""
    if len(values) < FEWEST_ROWS or values.min() < 0 or values.max() <= 2 * SHORTEST_SCALE:
        return False
    middle, high = np.quantile(values, [0.5, 0.9])
    return high <= SKEW * values.max() or (middle <= SKEW * values.max() and values.max() > 100)


def check_scale(ratings: pd.Series, file: Named) -> None:
    """Refuse a value that lies apart from the scale: a slip, or a code for "not rated"."""
    if len(ratings) >= FEWEST_ROWS and (strays := _strays(ratings.to_numpy())):
        is_stray, codes = ratings.isin(strays), ",".join(f"{value:g}" for value in strays)
        rest = ratings[~is_stray]
        raise line_error(
            file,
            line := is_stray.idxmax(),
            f"the rating {ratings[line]:g} looks like a slip or a code, as the others run from {rest.min():g} to "
            f"{rest.max():g}. Correct it, or drop such rows ({is_stray.sum():,}) with -p not_rated {codes}, or keep "
            "them with -p not_rated none. If they are counts, give -p columns quantity=NAME",
        )


def _strays(values: np.ndarray) -> list[float]:
    levels, counts = np.unique(values, return_counts=True)
    is_rare = counts[::-1].cumsum()[::-1] < len(values) / 50  # each level with those above it
    for size in (
        size for size in range(2, len(levels)) if len(levels) - size <= MOST_CODES or (size < 25 and is_rare[size])
    ):
        span, step = levels[size - 1] - levels[0], np.diff(levels[:size]).max()
        is_apart = levels[size] - levels[size - 1] > max(0.75 * span, 2 * step) and levels[size] > SHORTEST_SCALE
        if is_apart and counts[:size].sum() > len(values) / 20 and not are_counts(values[values < levels[size]]):
            return list(levels[size:])
    if len(levels) < 3 or are_counts(values):
        return []
    is_lone_negative = levels[0] < 0 <= levels[1] and levels[0] != -levels[-1]
    is_far_below = levels[0] < 0 and levels[1] - levels[0] > levels[-1] - levels[1]
    is_common_zero = levels[0] == 0 and len(levels) > 3 and counts[0] > len(values) / 3
    return [levels[0]] if is_lone_negative or is_far_below or is_common_zero else []
