"""One run of the chapter, from its parameters to its result files."""

import time
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from reprolib.cprfa import datasets
from reprolib.cprfa.claims import CLAIMS, CONDITIONS
from reprolib.cprfa.experiment import Experiment
from reprolib.cprfa.inspection import inspect_model
from reprolib.cprfa.lineup import available
from reprolib.cprfa.parameters import LIMITS, CprfaParameters
from reprolib.cprfa.protocol import split
from reprolib.data.catalogue import Catalogue
from reprolib.errors import InputError
from reprolib.study import claims, result_files
from reprolib.study.parameters import BUDGETS
from reprolib.study.results import Results, Run

PROTOCOLS = ("paper", "strict", "cold")
TABLES = ("claims", "comparisons", "examples", "attention")


class Chapter:
    """Reads and checks the data at once; features and models are computed when first needed."""

    def __init__(self, parameters: CprfaParameters) -> None:
        self.started = time.perf_counter()
        self.parameters = parameters
        self.dataset = datasets.load(parameters)
        self.profile = parameters.profile_for(self.dataset.evidence)
        limits, self.budget = LIMITS[self.profile], BUDGETS[self.profile]
        self.limits = limits._replace(
            links=parameters.max_links or limits.links, products=parameters.max_products or limits.products
        )
        whole = self.dataset.catalogue
        if not len(whole.links):
            dropped = "; ".join(f"{reason}: {count}" for reason, count in whole.dropped.items())
            raise InputError(f"The data has no link between two of its products. Dropped: {dropped or 'nothing'}.")
        self.catalogue = datasets.dense_subset(whole, self.limits.links, self.limits.products, parameters.seed)
        self.is_capped = self.catalogue is not whole
        self.evidence = "subset" if self.is_capped and self.dataset.evidence == "original" else self.dataset.evidence
        for protocol in PROTOCOLS:
            for repeat in range(self.budget.repeats_for(protocol, "tuned")):
                split(self.catalogue, protocol, repeat, parameters.seed)  # too little data fails now, not hours in
        automatic = Path("results", "cprfa", self.dataset.name)
        self.folder = automatic if parameters.results_dir == "auto" else Path(parameters.results_dir).expanduser()
        result_files.check_folder(self.folder, TABLES)

    @cached_property
    def experiment(self) -> Experiment:
        products = datasets.encode(self.catalogue, self.parameters, self.limits)
        return Experiment(self.catalogue, products, self.profile, self.parameters.seed, self.parameters.torch_device)

    @property
    def results(self) -> Results:
        return self.experiment.results

    @cached_property
    def attention(self) -> pd.DataFrame:
        rows = self._inspected("cprfa").dropna(subset="modality")
        return rows[["modality", "pair", "coordinate", "weight"]].astype({"pair": int, "coordinate": int}).round(3)

    @cached_property
    def examples(self) -> pd.DataFrame:
        items = self.catalogue.items
        titles = items["title"].where(items["title"] != "", items["text"]).str[:70]
        titles = titles.where(titles != "", items["item_id"]).to_numpy()
        tables = []
        for model in ("cprfa", "recommended"):
            rows = self._inspected(model).dropna(subset="rank")[["query", "rank", "item", "hit"]].astype(int)
            named = {"query_title": titles[rows["query"]], "title": titles[rows["item"]], "model": model}
            tables.append(rows.assign(**named, example=pd.factorize(rows["query"])[0] + 1))
        return pd.concat(tables)[["example", "query_title", "model", "rank", "title", "hit"]]

    def judge(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The verdicts, and the measured comparisons behind them."""
        has = available(self.experiment.products)
        remarks = [] if "image" in has else ["Text only: this data has no images."]
        remarks += ["Preview: quick profile."] if self.profile == "quick" else []
        verdicts, comparisons = [], []
        for claim in CLAIMS:
            for protocol, recipe in (condition for condition in CONDITIONS if condition[1] in claim.recipes):
                found = claims.findings(claim, self.results, protocol, recipe, has)
                labels = {"dataset": self.dataset.name, "protocol": protocol, "recipe": recipe}
                comparisons += [labels | finding.as_row() for finding in found]
                for row in claims.judge(found, len(CLAIMS)):
                    remarked = row["comparison"] == "all" and row["verdict"] != "untestable"
                    note = " ".join([row["note"], *(remarks if remarked else [])]).strip()
                    verdicts.append(row | labels | {"profile": self.profile, "evidence": self.evidence, "note": note})
        return claims.claims_table(verdicts), pd.DataFrame(comparisons)

    def save(self) -> list[str]:
        tables = dict(zip(TABLES, (*self.judge(), self.examples, self.attention), strict=True))
        ids = self.catalogue.items["item_id"]
        return result_files.write_run(self.folder, self.results, self._manifest(), tables, ids)

    def _inspected(self, model: str) -> pd.DataFrame:
        run = Run("strict", "tuned", model)
        epochs = self.experiment.chosen(run)[1]
        return self.experiment.job(inspect_model, run, 0, "test", epochs, self.parameters.seed).table

    def _manifest(self) -> dict[str, Any]:
        whole, results = self.dataset.catalogue, self.results
        used = self.parameters.model_dump() | {"profile": self.profile, "device": self.parameters.torch_device}
        used |= {"results_dir": str(self.folder), "data": self.dataset.data}
        for name, value in used.items():
            if isinstance(value, str) and Path(value).is_absolute():
                used[name] = Path(value).name
        repeats = sum(sum(seconds.values()) for seconds in results.seconds.values())
        return {
            "chapter": "cprfa",
            "dataset": self.dataset.name,
            "evidence": self.evidence,
            "parameters": used,
            "budget": self.budget._asdict() | self.limits._asdict(),
            "data": {
                "digest": whole.digest(),
                "read": counts(whole),
                "used": counts(self.catalogue),
                "dropped": dict(whole.dropped),
                "has": sorted(available(self.experiment.products)),
            },
            "device": self.parameters.torch_device,
            "seconds": round(time.perf_counter() - self.started),
            "cpu_seconds": round(repeats + sum(tuned.seconds for tuned in results.tuning.values())),
        }


def counts(catalogue: Catalogue) -> dict[str, int]:
    return {
        "products": len(catalogue.items),
        "links": len(catalogue.links),
        "sets": 0 if catalogue.sets is None else len(set(catalogue.sets[:, 0])),
        "ratings": 0 if catalogue.ratings is None else int(catalogue.ratings["count"].sum()),
    }
