"""What a model may know of a product without its links: frozen features, text and quality."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

BOTH = frozenset({"image", "text"})
CONTENT, ORDERS = "text or images", "orders"


@dataclass(frozen=True, eq=False)
class Products:
    """One row for each product of a catalogue."""

    items: pd.DataFrame
    features: dict[str, np.ndarray]  # "image" (m) and "text" (t), as far as the data has them; NaN where one is missing
    tokens: np.ndarray | None  # the text's first tokens, padded with 0
    quality: np.ndarray | None  # θ
    rated: np.ndarray | None
    token_vectors: np.ndarray | None = None  # the text encoder's frozen embedding of each token

    def __len__(self) -> int:
        return len(self.items)

    @cached_property
    def category(self) -> np.ndarray:
        return pd.factorize(self.items["category"], sort=True)[0]

    @cached_property
    def _has_category(self) -> np.ndarray:
        return (self.items["category"] != "").to_numpy()

    @cached_property
    def digest(self) -> str:
        digest = hashlib.sha256()
        others = {"tokens": self.tokens, "token_vectors": self.token_vectors, "quality": self.quality}
        for name, values in (self.features | others).items():
            if values is not None:
                digest.update(name.encode() + hashlib.sha256(np.ascontiguousarray(values).data).digest())
        return digest.hexdigest()

    def cross_category(self, query: np.ndarray | int, candidate: np.ndarray) -> np.ndarray:
        both_known = self._has_category[query] & self._has_category[candidate]
        return both_known & (self.category[query] != self.category[candidate])

    def standardised(self, modality: str, known: np.ndarray) -> np.ndarray:
        """Features scaled on the products that training knows. A product without them gets the mean."""
        features = self.features[modality]
        present = ~np.isnan(features[:, 0])
        if not (known & present).any():
            return np.zeros_like(features)
        rows = (known & present)[:, None]
        scaled = features - features.mean(axis=0, where=rows)
        scaled[~present] = 0
        spread = np.sqrt(np.einsum("nf,nf,n->f", scaled, scaled, rows[:, 0].astype(np.float32)) / rows.sum())
        # A unit that hardly fires in training must not explode on a new product.
        return np.divide(scaled, np.maximum(spread, 0.1 * spread.mean() + 1e-6), out=scaled)


def quality(ratings: pd.DataFrame, n_products: int, good_above: float) -> tuple[np.ndarray, np.ndarray]:
    """θ = (good + 1) / (n + 2), the expected share of good ratings under a uniform prior, and whether n > 0."""
    n = np.bincount(ratings["item"], ratings["count"], n_products)
    good = np.bincount(ratings["item"], ratings["count"] * (ratings["rating"] > good_above), n_products)
    return ((good + 1) / (n + 2)).astype(np.float32), n > 0


def good_rating(ratings: pd.DataFrame | None) -> float:
    """Three fifths of the way to the top of the scale, as the paper's 3 is of five stars."""
    highest = 5 if ratings is None or ratings.empty else ratings["rating"].max()
    return next((top for top in (1, 5, 10, 20, 100) if highest <= top), highest) * 3 / 5
