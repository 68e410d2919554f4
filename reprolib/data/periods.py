"""The period that a list of purchases is made for: the next month, or less where the data is short."""

import numpy as np

from reprolib.data.times import DAY

MONTH = 30 * DAY
SHARES = (0.05, 0.2)  # of the rows, at least and at most, in the last period


def last_period(time: np.ndarray) -> np.ndarray:
    """Whether each row is in the last month, which is stretched or cut to hold a fair share of them."""
    return latest_share(time, np.clip(np.mean(time > time.max() - MONTH), *SHARES))


def latest_share(time: np.ndarray, share: float) -> np.ndarray:
    """Whether each row is among the latest. Rows of one moment stay together."""
    return time >= np.quantile(time, 1 - share, method="higher")


def ages(time: np.ndarray) -> np.ndarray:
    """How long before the last row each is, in months, or in sixths of a shorter log."""
    return (time.max() - time) / (min(MONTH, np.ptp(time) / 6) or 1)
