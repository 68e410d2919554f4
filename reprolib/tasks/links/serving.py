"""A saved model of links, serving the complements of a product, a basket or a new product."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse

from reprolib.data.catalogue import item_table
from reprolib.data.own_catalogue import product_row
from reprolib.errors import InputError
from reprolib.models.recommender import (
    Past,
    Recommender,
    Scored,
    check_features,
    check_size,
    row_of,
    spelt_like,
    unrated,
)
from reprolib.models.state import State
from reprolib.storage import user_path
from reprolib.tasks.links.baskets import Baskets
from reprolib.tasks.links.evaluation import score_catalogue
from reprolib.tasks.links.graph import Graph
from reprolib.tasks.links.model import LinkModel
from reprolib.tasks.links.products import Products

UNRATED_QUALITY = np.float32(0.5)


class LinkRecommender(Recommender):
    _kind: type[LinkModel]

    def restore(self, state: State) -> None:
        self._products = Products(
            self.items, state["features"], state.get("token_ids"), state["quality"], state["rated"]
        )
        known = state.get("known", np.ones(len(self.items), dtype=bool))
        baskets = Baskets(*state["baskets"]) if state.get("baskets") else None
        self._graph = Graph(state["links"], known, state.get("matched", True), state.get("sets"), baskets)
        check_size(self.items, len(next(iter(state["features"].values()), known)))
        self._scorer = self._kind.from_state(state, self._products, self._graph)

    @property
    def everyone(self) -> pd.Index:
        return self._item_ids

    @property
    def titles(self) -> pd.Series:
        return self.items["title"].mask(self.items["title"] == "", self.items["text"].str[:100])

    @property
    def remark(self) -> str:
        if self._graph.baskets is not None:
            return ""
        return (
            "This model was asked which new links a product should have, so its lists leave out the links that your "
            "data has. Add --seen keep to list those too. For what is bought together, run the chapter on order lines."
        )

    def item_row(self, item_id: str) -> int:
        capped = f" The run's cap left {self._state['left_out']:,} products out; see max_products."
        advice = " Describe a new product with --feature." + capped * bool(self._state["left_out"])
        return row_of(self._item_ids, item_id, "product", advice)

    def score_many(self, queries: list[str]) -> Iterator[Scored]:
        return (self._scores(self._scorer, self._graph, [self.item_row(query)]) for query in queries)

    def score_new(self, history: list[Past], features: dict[str, str]) -> Scored:
        """A history is a basket. A new product joins the catalogue as under `cold`, with no link."""
        basket = list(dict.fromkeys(unrated(history)))
        if not features:
            return self._scores(self._scorer, self._graph, basket)
        products, graph = self._with_product(features), replace(self._graph, known=np.append(self._graph.known, False))
        if (baskets := graph.baskets) is not None:
            orders = sparse.hstack([baskets.orders, sparse.csr_array((len(baskets), 1), dtype=np.float32)], "csr")
            graph = replace(graph, baskets=replace(baskets, orders=orders))
        state = self._state | ({} if self._scorer.is_inductive else {"learned": None})
        return self._scores(self._kind.from_state(state, products, graph), graph, [*basket, len(self.items)])

    def _scores(self, scorer: LinkModel, graph: Graph, basket: list[int]) -> Scored:
        scores, allowed = zip(*(score_catalogue(scorer.score, product, graph) for product in basket), strict=True)
        size = len(self.items)
        known = (
            graph.seen[basket].sum(axis=0)
            if graph.baskets is None
            else graph.baskets.together(np.array(basket)).sum(axis=0)
        )
        seen, untested = (np.flatnonzero(marks[:size]) for marks in (known, ~np.all(allowed, axis=0)))
        return Scored(np.mean(scores, axis=0)[:size], seen, untested, [row for row in basket if row < size])

    def _with_product(self, features: dict[str, str]) -> Products:
        from reprolib.nn import encoders  # a known product does not wait for transformers

        known, state = self._products, self._state
        tags = pd.Series(known.items["tags"].str.split("\t").explode().unique())
        columns = [name for name in features if tags.str.startswith(f"{name} ").any()]
        reads_words = "text" in known.features or self._scorer.reads_words
        words = ["title", "description", "category", *columns] if reads_words else []
        check_features(features, [*words, "image"] if state["image_encoder"] else [*words])
        described = {
            name: spelt_like(name, value, (tags == f"{name} {value}").any())
            for name, value in features.items()
            if name != "image"
        }
        item = item_table([product_row(described | {"item_id": ""})])
        vectors = {name: np.full((1, values.shape[1]), np.nan, np.float32) for name, values in known.features.items()}
        if "text" in vectors and item["text"].item():
            vectors["text"] = encoders.encode_texts(list(item["text"]), state["text_encoder"], state["tokens"], "cpu")
        if "image" in features:
            vectors["image"] = encoders.encode_photos([user_path(features["image"])], state["image_encoder"], "cpu")
        if any(vectors[name].shape[1] != values.shape[1] for name, values in known.features.items()):
            raise InputError("The encoders are no longer those that this model was trained with.")
        joined = {name: np.vstack([values, vectors[name]]) for name, values in known.features.items()}
        products = Products(pd.concat([known.items, item], ignore_index=True), joined, None, None, None)
        if known.quality is None or known.rated is None:
            return products
        return replace(products, quality=np.append(known.quality, UNRATED_QUALITY), rated=np.append(known.rated, False))
