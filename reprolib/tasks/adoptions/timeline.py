"""What had happened before a given moment."""

import numpy as np
import pandas as pd


class Timeline:
    """Adoptions grouped by their user or by their item, each group in order of time."""

    def __init__(self, adoptions: pd.DataFrame, owner: str) -> None:
        self.rows = adoptions.sort_values([owner, "time"], kind="stable", ignore_index=True)
        self._moments = np.unique(self.rows["time"])
        self._keys = self._key(self.rows[owner].to_numpy(), self.rows["time"].to_numpy())

    def count(self, owner: np.ndarray, time: np.ndarray) -> np.ndarray:
        """Each owner's adoptions strictly before the time."""
        return self._end(owner, time) - self._end(owner, np.full(len(owner), -np.inf))

    def latest(self, column: str, owner: np.ndarray, time: np.ndarray, width: int, padding: float) -> np.ndarray:
        """(rows, width): a column of those adoptions, the latest first."""
        back = np.arange(width)
        places = np.where(back < self.count(owner, time)[:, None], self._end(owner, time)[:, None] - 1 - back, -1)
        return np.append(self.rows[column], padding)[places]

    def _end(self, owner: np.ndarray, time: np.ndarray) -> np.ndarray:
        return np.searchsorted(self._keys, self._key(owner, time))

    def _key(self, owner: np.ndarray, time: np.ndarray) -> np.ndarray:
        return owner.astype(np.int64) * (len(self._moments) + 1) + np.searchsorted(self._moments, time)
