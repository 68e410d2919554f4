"""CPRFA and our ranker: refitted on all the links, saved, and serving complements."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.preprocessing import StandardScaler

from reprolib.cprfa.evidence import Content, Evidence
from reprolib.cprfa.graph import Graph
from reprolib.cprfa.heuristics import CategoryPair
from reprolib.cprfa.jobs import Model
from reprolib.cprfa.model import Cprfa
from reprolib.cprfa.products import Products
from reprolib.cprfa.recommended import Recommended, ranker
from reprolib.cprfa.similarity import Similarity
from reprolib.data.catalogue import Catalogue, item_table
from reprolib.data.own_catalogue import product_row
from reprolib.errors import InputError
from reprolib.models import encoders
from reprolib.models.recommender import Past, Recommender, check_features, row_of, spelt_like, unrated
from reprolib.models.state import State, assembled, with_weights
from reprolib.storage import user_path

UNRATED_QUALITY = np.float32(0.5)


def refit(
    name: str,
    catalogue: Catalogue,
    products: Products,
    about: dict[str, Any],
    settings: dict[str, Any],
    epochs: int,
    seed: int,
    device: str,
) -> State:
    """``about`` has the encoders, and the number of products that were left out."""
    graph = Graph(catalogue.links, np.ones(len(products), dtype=bool), True, catalogue.sets)
    model = (Cprfa if name == "cprfa" else Recommended)(products, settings, seed, device).fit(graph, epochs)
    state = about | {"items": products.items, "links": graph.links, "features": products.features, "seed": seed}
    state |= {"quality": products.quality, "rated": products.rated, "settings": model.settings.model_dump()}
    if isinstance(model, Cprfa):
        return state | {"network": model.network.state_dict()}
    assert isinstance(model, Recommended)
    evidence = {"counts": model.evidence.counts, "likeness": model.evidence.likeness, "own": model.evidence.own}
    scaler = [model.scaler.mean_, model.scaler.scale_]
    return state | {"network": model.ranker.state_dict(), "scaler": scaler, "prior": model.prior, "evidence": evidence}


class Served(Recommender):
    def __init__(self, model: str, state: State) -> None:
        super().__init__(model, state)
        self._state = state
        self._products = Products(self.items, state["features"], None, state["quality"], state["rated"])
        self._graph = Graph(state["links"], np.ones(len(self.items), dtype=bool), matched=True)
        self._scorer = self._restored(self._products, self._graph)

    def item_row(self, item_id: str) -> int:
        capped = f" The run's cap left {self._state['left_out']:,} products out; see max_products."
        advice = " Describe a new product with --feature." + capped * bool(self._state["left_out"])
        return row_of(self._item_ids, item_id, "product", advice)

    def score_known(self, query: str) -> np.ndarray:
        return self._scores(self._scorer, self._graph, [self.item_row(query)])

    def score_new(self, history: list[Past], features: dict[str, str]) -> np.ndarray:
        """A history is a basket. A new product joins the catalogue as under `cold`, with no link."""
        basket = list(dict.fromkeys(unrated(history)))
        if not features:
            return self._scores(self._scorer, self._graph, basket)
        graph = replace(self._graph, known=np.append(self._graph.known, False))
        return self._scores(self._restored(self._with_product(features), graph), graph, [*basket, len(self.items)])

    def _scores(self, scorer: Model, graph: Graph, basket: list[int]) -> np.ndarray:
        everything = np.arange(len(graph.known))
        queries = [np.full(len(everything), product) for product in basket]
        scores = np.mean([scorer.score(query, everything) for query in queries], axis=0)
        scores[np.any([graph.rules_out(query, everything) for query in queries], axis=0)] = -np.inf
        return scores[: len(self.items)]

    def _with_product(self, features: dict[str, str]) -> Products:
        known, state = self._products, self._state
        tags = pd.Series(known.items["tags"].str.split("\t").explode().unique())
        columns = [name for name in features if tags.str.startswith(f"{name} ").any()]
        reads_words = "text" in known.features or self.model != "cprfa"
        words = ["title", "description", "category", *columns] if reads_words else []
        check_features(features, [*words, *["image"] * bool(state["image_encoder"])])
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

    def _restored(self, products: Products, graph: Graph) -> Model:
        state, seed = self._state, self._state["seed"]
        if self.model == "cprfa":
            cprfa = Cprfa(products, state["settings"], seed)
            cprfa.start(graph.known)
            with_weights(cprfa.network, state["network"])
            return cprfa
        ours, (mean, scale) = Recommended(products, state["settings"], seed), state["scaler"]
        ours.scaler = StandardScaler()
        ours.scaler.mean_, ours.scaler.scale_ = mean, scale
        ours.ranker = with_weights(ranker(len(mean), ours.settings.units), state["network"])
        ours.prior = np.pad(state["prior"], (0, len(products) - len(self.items)))
        if products is self._products:
            saved, categories = state["evidence"], CategoryPair(products, {}, seed).learn(graph)
            parts = {part: [Similarity(*pair) for pair in saved[part]] for part in ("counts", "likeness")}
            ours.evidence = assembled(Evidence, categories=categories, own=saved["own"], **parts)
        else:
            ours.evidence = Evidence(products, Content(products, graph.known, seed), graph, seed)
        return ours
