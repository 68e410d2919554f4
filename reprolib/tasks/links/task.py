"""The links task, as the engine sees it."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from reprolib.data.catalogue import Catalogue
from reprolib.errors import InputError
from reprolib.seeds import derive_seed
from reprolib.study.contract import checked_scores
from reprolib.study.dataset import Dataset
from reprolib.study.failures import Learning
from reprolib.study.jobs import Measure, Problem, Validate
from reprolib.study.task import Headline, Servable, Task
from reprolib.tasks.links import datasets, evaluation
from reprolib.tasks.links.baskets import Baskets
from reprolib.tasks.links.graph import Graph
from reprolib.tasks.links.model import LinkModel
from reprolib.tasks.links.parameters import LIMITS, MAX_ORDER_LINES, SERVED_PRODUCTS, LinkParameters
from reprolib.tasks.links.products import CONTENT, ORDERS, Products, good_rating
from reprolib.tasks.links.serving import LinkRecommender
from reprolib.tasks.links.splits import Split, Stage, graph_of, on_training_links, periods_of, split, split_orders

CHECKED_LINKS = 2_000
FEWEST_QUERIES = 200  # wherever lists decide which model is served


class LinksTask(Task[Catalogue]):
    """Each repeat has a fold of its own. Texts and images are encoded when they are first needed."""

    name = "links"
    parameters_class, model_class, recommender_class = LinkParameters, LinkModel, LinkRecommender
    headlines: Sequence[Headline] = (Headline("ndcg@10", "popularity"),)
    protocol_needs: ClassVar = datasets.PROTOCOL_NEEDS
    real_data = "-p data amazon -p category clothing"
    picks: ClassVar = {"epochs": 1, "threshold": 0.0}
    split_parameters = ("queries",)

    def __init__(self, parameters: LinkParameters) -> None:
        super().__init__(parameters)
        caps, whole = LIMITS[self.profile], self.dataset.content
        self.caps = caps._replace(
            links=parameters.max_links or caps.links, products=parameters.max_products or caps.products
        )
        if parameters.good_rating == "auto":
            self.parameters = parameters.model_copy(update={"good_rating": good_rating(whole.ratings)})
        if whole.has_orders:  # counts need no training, and a list is only as good as its candidates
            most = parameters.max_products or SERVED_PRODUCTS["full" if self.profile == "full" else "standard"]
            self.caps = self.caps._replace(products=most, queries=max(FEWEST_QUERIES, caps.queries))
            self.used = datasets.order_subset(whole, MAX_ORDER_LINES[self.profile], most, self.seed)
            self.headlines = [Headline("precision@10", "co-occurrence")]
        elif len(whole.links):
            self.used = datasets.dense_subset(whole, self.caps.links, self.caps.products, self.seed)
        else:
            dropped = "; ".join(f"{reason}: {count}" for reason, count in whole.dropped.items())
            raise InputError(f"The data has no link between two of its products. Dropped: {dropped or 'nothing'}.")
        self.protocols = [name for name in self.protocol_needs if name not in self.ruled_out]
        self.epochs, self.limits = caps.tuned_epochs, self.caps._asdict()
        self._splits: dict[tuple[str, int], Split] = {}
        for protocol in self.protocols:
            for repeat in range(self.repeats(protocol, "tuned")):
                self.split(protocol, repeat)  # too little data fails now, not hours in

    @cached_property
    def products(self) -> Products:
        return self._encoded(self.used)

    @property
    def size(self) -> float:
        return min(self.caps.links or math.inf, super().size) if self.used.has_orders else len(self.used.links)

    def split(self, protocol: str, repeat: int = 0) -> Split:
        if (key := (protocol, repeat)) in self._splits:
            return self._splits[key]
        if not self.used.has_orders:
            return self._splits.setdefault(key, split(self.used, protocol, repeat, self.seed))
        orders = self._periods[repeat % len(self._periods)]
        return self._splits.setdefault(key, split_orders(orders, self.caps.links, self.split_seed(repeat)))

    def repeats(self, protocol: str, recipe: str) -> int:
        """No claim is judged under `cold`."""
        return self.budget.side_repeats if protocol == "cold" else super().repeats(protocol, recipe)

    def read(self, parameters: LinkParameters) -> Dataset[Catalogue]:
        return datasets.load(parameters)

    def problem(self, protocol: str, part: str, repeat: int = 0) -> Problem:
        return Problem(self.products, getattr(self.split(protocol, repeat), part))

    def validation(self, model: type) -> Validate:
        return partial(evaluation.validate, queries=self.caps.queries) if self.used.has_orders else evaluation.validate

    def learning(self, model: type) -> Learning | None:
        """On orders, validation measures lists, which a model's training links say little of."""
        return None if self.used.has_orders else Learning(_on_training_links, 0.5)

    def merit_measure(self) -> Measure | None:
        """Links are tuned for telling them from negatives, which a model can do well and still make poor lists."""
        queries, seed = max(FEWEST_QUERIES, self.caps.queries), derive_seed(self.seed, "choice")
        return None if self.used.has_orders else Measure(partial(evaluation.evaluate_ndcg, queries=queries, seed=seed))

    def validation_metric(self, model: LinkModel, stage: Stage) -> str:
        return "precision@10" if stage.orders else "auc" if stage.training.matched else "acc"

    def evaluation(self, model: type, picks: Mapping[str, Any], repeat: int) -> Callable[..., pd.DataFrame]:
        seed = derive_seed(self.seed, "measure", repeat)
        return partial(evaluation.evaluate, threshold=picks["threshold"], queries=self.caps.queries, seed=seed)

    @staticmethod
    def score_rows(model: LinkModel, stage: Stage, rows: np.ndarray) -> np.ndarray:
        scores = model.score(stage.pairs.query[rows], stage.pairs.candidate[rows])
        return checked_scores(model, "score", scores, rows.shape, "one score for each pair")

    def servable(self, protocol: str, stage: Stage | None = None) -> Servable:
        catalogue, products = (self.used, self.products) if stage else self._served
        graph = stage.training if stage else self._served_graph
        state = {
            "text_encoder": _findable(self.parameters.text_encoder),
            "image_encoder": _findable(self.parameters.image_encoder) if catalogue.photos else None,
            "tokens": self.caps.tokens,
            "left_out": len(self.dataset.content.items) - len(catalogue.items),
            **{name: getattr(products, name) for name in ("items", "features", "quality", "rated")},
            **{name: getattr(graph, name) for name in ("links", "known", "matched", "sets")},
        }
        state["baskets"] = graph.baskets and [graph.baskets.orders, graph.baskets.time]
        return Servable(products, graph, state | {"token_ids": products.tokens})

    def features(self) -> Mapping[str, Any]:
        extras = {"ratings": self.products.quality is not None, "categories": self.products.category.max() > 0}
        extras |= {ORDERS: self.used.has_orders, CONTENT: bool(self.products.features)}
        return dict.fromkeys(self.products.features, True) | extras

    def cautions(self) -> list[str]:
        if not self.used.has_orders:
            return []
        part = "a random share of the orders, which have no dates" if self.used.times is None else "the latest months"
        return [f"The lists are judged on {part}, and may hold products that were bought together before."]

    def remarks(self) -> list[str]:
        return [] if "image" in self.available() else ["Text only: this data has no images."]

    def counts(self, content: Catalogue) -> dict[str, int]:
        if content.has_orders:
            return dict(zip(("products", "orders", "order lines"), content.sizes.values(), strict=True))
        return {
            "products": len(content.items),
            "links": len(content.links),
            "sets": 0 if content.sets is None else len(set(content.sets[:, 0])),
            "ratings": 0 if content.ratings is None else int(content.ratings["count"].sum()),
        }

    def unit_ids(self) -> pd.Series:
        return self.used.items["item_id"]

    def titles(self) -> pd.Series:
        items = self.used.items
        return (
            items["title"].replace("", None).fillna(items["text"].replace("", None)).str[:70].fillna(items["item_id"])
        )

    def rows(self) -> pd.DataFrame:
        return self._pairs(*self._used_graph.links.T)

    def split_rows(self, stage: Stage) -> tuple[pd.DataFrame, pd.DataFrame]:
        return self._pairs(*stage.training.links.T), self._pairs(*stage.pairs[:2]).assign(linked=stage.pairs.label)

    def data_facts(self) -> dict[str, Any]:
        catalogue, products, (query, candidate) = self.used, self.products, self._used_graph.links.T
        graph, images = replace(self._used_graph, matched=False), products.features.get("image")
        return {
            "products with a link": len(np.unique(graph.links)),
            "products with a title": (catalogue.items["title"] != "").sum(),
            "products with an image": 0 if images is None else (~np.isnan(images[:, 0])).sum(),
            "products with a rating": 0 if products.rated is None else products.rated.sum(),
            "links that also appear reversed": graph.rules_out(candidate, query).mean(),
            "links across categories": products.cross_category(query, candidate).mean(),
            **{f"{name} features": values.shape[1] for name, values in products.features.items()},
        }

    def split_facts(self, protocol: str) -> dict[str, Any]:
        validation, test = self.split(protocol).validation, self.split(protocol).test
        if validation.orders and test.orders:
            parts = {
                "training": validation.training.baskets or (),
                "validation": validation.orders,
                "test": test.orders,
            }
            return {f"{part} orders of two products or more": len(orders) for part, orders in parts.items()}
        return {
            "training links": len(validation.training.links),
            "validation links": validation.pairs.label.sum(),
            "test links": test.pairs.label.sum(),
            "test links without a negative": len(test.held_out) - test.pairs.label.sum(),
            "test links known in reverse": (test.training.undirected[tuple(test.held_out.T)] > 0).mean(),
        }

    @cached_property
    def _periods(self) -> list[Baskets]:
        return periods_of(Baskets.of(self.used))

    @cached_property
    def _served(self) -> tuple[Catalogue, Products]:
        whole, limit = self.dataset.content, SERVED_PRODUCTS[self.profile]
        if whole.has_orders:
            catalogue = datasets.order_subset(whole, None, self.caps.products, self.seed)
        else:
            catalogue = datasets.dense_subset(
                whole, None, limit and max(limit, self.parameters.max_products), self.seed
            )
        return catalogue, self.products if catalogue is self.used else self._encoded(catalogue)

    @cached_property
    def _used_graph(self) -> Graph:
        return self._graph(self.used)

    @cached_property
    def _served_graph(self) -> Graph:
        catalogue, _ = self._served
        return self._used_graph if catalogue is self.used else self._graph(catalogue)

    def _graph(self, catalogue: Catalogue) -> Graph:
        if catalogue.has_orders:
            return graph_of(Baskets.of(catalogue), None, self.seed)
        return Graph(catalogue.links, np.ones(len(catalogue.items), bool), True, catalogue.sets)

    def _pairs(self, source: np.ndarray, target: np.ndarray) -> pd.DataFrame:
        ids, titles = self.unit_ids().array, self.titles().array
        ends = {"source": source, "target": target}
        return pd.DataFrame(
            {
                f"{end}{kind}": names.take(rows)
                for end, rows in ends.items()
                for kind, names in (("", ids), ("_title", titles))
            }
        )

    def _encoded(self, catalogue: Catalogue) -> Products:
        from reprolib.tasks.links.encoding import encode  # serving does not wait for transformers

        return encode(catalogue, self.parameters, self.caps)


def _on_training_links(model: LinkModel, graph: Graph) -> float:
    return evaluation.validate(model, on_training_links(graph, CHECKED_LINKS), 0, 0.0)["validation"]


def _findable(encoder: str) -> str:
    """The encoder's name as it can be found from any working folder."""
    return str(Path(encoder).resolve()) if Path(encoder).is_dir() else encoder
