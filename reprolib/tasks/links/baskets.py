"""Orders as a matrix. Pairs are counted for a few products at a time, and never all held at once."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from reprolib.data.catalogue import Catalogue
from reprolib.data.periods import last_period
from reprolib.nn.nearest import strongest
from reprolib.nn.sparse import blocks

PARTNERS = 10  # of each product, which are its links
RANDOM_SHARE = 0.15  # of the orders, held out where they have no dates


@dataclass(frozen=True, eq=False)
class Baskets:
    orders: sparse.csr_array  # (orders, products): 1 where the order holds the product
    time: np.ndarray | None

    @classmethod
    def of(cls, catalogue: Catalogue) -> "Baskets":
        """The orders that hold two products or more."""
        assert catalogue.sets is not None
        order, product = catalogue.sets.T.astype(np.int32)
        shape = (order.max(initial=-1) + 1, len(catalogue.items))
        orders = sparse.csr_array((np.ones(len(order), np.float32), (order, product)), shape)
        return cls(orders, None if catalogue.times is None else catalogue.times[: shape[0]])[np.diff(orders.indptr) > 1]

    def __len__(self) -> int:
        return self.orders.shape[0]

    def __getitem__(self, kept: np.ndarray) -> "Baskets":
        return Baskets(self.orders[kept], None if self.time is None else self.time[kept])

    @cached_property
    def of_products(self) -> sparse.csr_array:
        return self.orders.T.tocsr()

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.diff(self.orders.indptr)

    @cached_property
    def sales(self) -> np.ndarray:
        """The number of orders that hold each product."""
        return np.diff(self.of_products.indptr)

    def together(self, products: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
        """(products, all products): the number of orders, or their weight, that hold both. 0 for a product itself."""
        rows = self.of_products[products]
        counts = ((rows if weights is None else (rows * weights.astype(np.float32)).tocsr()) @ self.orders).toarray()
        counts[np.arange(len(products)), products] = 0
        return counts

    def links(self) -> np.ndarray:
        """From each product to those that are most often in its orders."""
        n_products = self.orders.shape[1]
        partners = strongest(self.together, blocks(np.arange(n_products), n_products), PARTNERS)
        return np.column_stack(partners.sorted_indices().nonzero()).astype(np.int64)

    def hold_out(self, rng: np.random.Generator) -> tuple["Baskets", "Baskets"]:
        """The earlier orders and those of the last month, or with no dates a random share of them."""
        if self.time is None or not len(self) or (held := last_period(self.time)).all():
            held = rng.permutation(len(self)) < RANDOM_SHARE * len(self)
        return self[~held], self[held]
