"""Periods of a log to hold out: windows that follow each other, or for purchases the last month."""

from collections.abc import Callable

import numpy as np

from reprolib.data.times import DAY

MONTH = 30 * DAY
SHARES = (0.05, 0.2)  # of the rows, at least and at most, in the last period
MOST_CUTS = 5


def window(time: np.ndarray, share: float, cut: int, n_cuts: int) -> tuple[float, float]:
    """The start, and the moment after the end, of one of equal windows in the latest ``share``. Cut 0 is the last."""
    start, end = np.quantile(time, [1 - share * (cut + 1) / n_cuts, 1 - share * cut / n_cuts], method="higher")
    return start, end if cut else np.inf


def with_validation(time: np.ndarray, span: tuple[float, float], share: float) -> tuple[float, float, float]:
    """The start of the ``share`` of the rows that comes just before a window, and then the window's two ends."""
    return np.quantile(time, max(np.mean(time < span[0]) - share, 0), method="higher"), *span


def most_cuts(is_usable: Callable[[int, int], bool]) -> int:
    """The largest number of cuts, up to five, for which ``is_usable(cut, n_cuts)`` holds of each; or else 1."""
    return next((n for n in range(MOST_CUTS, 1, -1) if all(is_usable(cut, n) for cut in reversed(range(n)))), 1)


def last_period(time: np.ndarray) -> np.ndarray:
    """Whether each row is in the last month, which is stretched or cut to hold a fair share of them."""
    return latest_share(time, np.clip(np.mean(time > time.max() - MONTH), *SHARES))


def latest_share(time: np.ndarray, share: float) -> np.ndarray:
    """Whether each row is among the latest. Rows of one moment stay together."""
    return time >= np.quantile(time, 1 - share, method="higher")


def ages(time: np.ndarray) -> np.ndarray:
    """How long before the last row each is, in months, or in sixths of a shorter log."""
    return (time.max() - time) / (min(MONTH, np.ptp(time) / 6) or 1)
