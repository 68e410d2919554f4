"""One run of the chapter."""

from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from reprolib.cprfa import datasets, serving
from reprolib.cprfa.claims import CLAIMS
from reprolib.cprfa.encoding import encode
from reprolib.cprfa.experiment import Experiment
from reprolib.cprfa.inspection import inspect_model
from reprolib.cprfa.lineup import available
from reprolib.cprfa.parameters import LIMITS, SERVED_PRODUCTS, CprfaParameters
from reprolib.cprfa.products import Products
from reprolib.cprfa.protocol import Splits
from reprolib.data.catalogue import Catalogue
from reprolib.errors import InputError
from reprolib.seeds import derive_seed
from reprolib.study.chapter import BaseChapter, Headline
from reprolib.study.refits import Refit
from reprolib.study.results import Run

PROTOCOLS = ("paper", "strict", "cold")


class Chapter(BaseChapter[Catalogue]):
    """Reads and checks the data at once; features and models are computed when first needed."""

    name = "cprfa"
    claims = CLAIMS
    headlines = (Headline("ndcg@10", "popularity"),)
    own_tables = ("examples", "attention")
    parameters: CprfaParameters

    def __init__(self, parameters: CprfaParameters) -> None:
        super().__init__(parameters, datasets.load(parameters))
        limits = LIMITS[self.profile]
        self.limits = limits._replace(
            links=parameters.max_links or limits.links, products=parameters.max_products or limits.products
        )
        whole = self.dataset.content
        if not len(whole.links):
            dropped = "; ".join(f"{reason}: {count}" for reason, count in whole.dropped.items())
            raise InputError(f"The data has no link between two of its products. Dropped: {dropped or 'nothing'}.")
        self.used = datasets.dense_subset(whole, self.limits.links, self.limits.products, parameters.seed)
        self._splits = Splits(self.used, parameters.seed)
        for protocol in PROTOCOLS:
            for repeat in range(self.budget.repeats_for(protocol, "tuned")):
                self._splits(protocol, repeat)  # too little data fails now, not hours in
        self.check_folder()

    @cached_property
    def experiment(self) -> Experiment:
        products = encode(self.used, self.parameters, self.limits)
        return Experiment(self._splits, products, self.profile, self.parameters.torch_device, self.workers)

    @cached_property
    def attention(self) -> pd.DataFrame:
        rows = self._inspected("cprfa").dropna(subset="modality")
        return rows[["modality", "pair", "coordinate", "weight"]].astype({"pair": int, "coordinate": int}).round(3)

    @cached_property
    def examples(self) -> pd.DataFrame:
        items = self.used.items
        titles = items["title"].where(items["title"] != "", items["text"]).str[:70]
        titles = titles.where(titles != "", items["item_id"]).to_numpy()
        tables = []
        for model in ("cprfa", "recommended"):
            rows = self._inspected(model).dropna(subset="rank")[["query", "rank", "item", "hit"]].astype(int)
            named = {"query_title": titles[rows["query"]], "title": titles[rows["item"]], "model": model}
            tables.append(rows.assign(**named, example=pd.factorize(rows["query"])[0] + 1))
        return pd.concat(tables)[["example", "query_title", "model", "rank", "title", "hit"]]

    def available(self) -> set[str]:
        return available(self.experiment.products)

    def remarks(self) -> list[str]:
        return ([] if "image" in self.available() else ["Text only: this data has no images."]) + super().remarks()

    def counts(self, content: Catalogue) -> dict[str, int]:
        return {
            "products": len(content.items),
            "links": len(content.links),
            "sets": 0 if content.sets is None else len(set(content.sets[:, 0])),
            "ratings": 0 if content.ratings is None else int(content.ratings["count"].sum()),
        }

    def details(self) -> dict[str, dict[str, Any]]:
        whole = self.dataset.content
        return {"budget": self.limits._asdict(), "data": {"digest": whole.digest, "dropped": dict(whole.dropped)}}

    def unit_ids(self) -> pd.Series:
        return self.used.items["item_id"]

    def refit(self, model: str) -> Refit:
        (catalogue, products), parameters = self._served, self.parameters
        about = {
            "text_encoder": _findable(parameters.text_encoder),
            "image_encoder": _findable(parameters.image_encoder) if catalogue.photos else None,
            "tokens": self.limits.tokens,
            "left_out": len(self.dataset.content.items) - len(catalogue.items),
        }
        settings, epochs, _ = self.experiment.chosen(Run("strict", "tuned", model))
        arguments = about, settings, epochs, derive_seed(parameters.seed, "model", 0), parameters.torch_device
        return Refit(serving.refit, (catalogue, products), [catalogue.digest, products.digest], arguments)

    @cached_property
    def _served(self) -> tuple[Catalogue, Products]:
        limit = SERVED_PRODUCTS[self.profile]
        limit = limit and max(limit, self.parameters.max_products)
        catalogue = datasets.dense_subset(self.dataset.content, None, limit, self.parameters.seed)
        is_tested = catalogue is self.used
        return catalogue, self.experiment.products if is_tested else encode(catalogue, self.parameters, self.limits)

    def _inspected(self, model: str) -> pd.DataFrame:
        run = Run("strict", "tuned", model)
        epochs = self.experiment.chosen(run)[1]
        return self.experiment.once(inspect_model, run, epochs, self.parameters.seed)


def _findable(encoder: str) -> str:
    """From any working folder."""
    return str(Path(encoder).resolve()) if Path(encoder).is_dir() else encoder
