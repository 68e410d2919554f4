"""What every chapter's run has in common, from its parameters to its result files."""

import time
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar, Generic, NamedTuple

import pandas as pd

from reprolib.models.state import SUFFIXES
from reprolib.progress import progress
from reprolib.storage import MODELS_FOLDER
from reprolib.study import claims, result_files
from reprolib.study.claims import Claim, Finding
from reprolib.study.dataset import Content, Dataset
from reprolib.study.parallel import Workers
from reprolib.study.parameters import BUDGETS, Parameters
from reprolib.study.refits import Refit, model_files
from reprolib.study.results import Results, Run


class Headline(NamedTuple):
    """What the best model is named by."""

    metric: str
    baseline: str  # the simplest
    lower_is_better: bool = False


class BaseChapter(ABC, Generic[Content]):
    name: ClassVar[str]
    claims: ClassVar[Sequence[Claim]]
    headlines: ClassVar[Sequence[Headline]]
    own_tables: ClassVar[tuple[str, ...]] = ()  # attributes that are saved beside the standard files
    protocol_needs: ClassVar[Mapping[str, str]] = {}
    paper_form: ClassVar[str] = "{:.2%}"  # how the claims' paper values are written
    used: Content  # the data, within the caps
    experiment: Any  # the chapter's own kind of BaseExperiment

    def __init__(self, parameters: Parameters, dataset: Dataset[Content]) -> None:
        self.started = time.perf_counter()
        self.parameters, self.dataset = parameters, dataset
        self.profile = parameters.profile_for(dataset.evidence)
        self.budget = BUDGETS[self.profile]
        self.folder = parameters.folder(self.name, dataset.name)
        self.workers = Workers(parameters.jobs, None if parameters.scheduler == "none" else parameters.scheduler)
        self.saved_models = [self.name, "recommended"] if parameters.save_models else []

    @property
    def results(self) -> Results:
        return self.experiment.results

    @abstractmethod
    def available(self) -> set[str]:
        """What the data has, of the things that claims need."""

    @abstractmethod
    def counts(self, content: Content) -> dict[str, int]: ...

    @abstractmethod
    def details(self) -> dict[str, dict[str, Any]]:
        """The chapter's additions to the manifest's ``budget`` and ``data``."""

    @abstractmethod
    def unit_ids(self) -> pd.Series: ...

    @abstractmethod
    def refit(self, model: str) -> Refit:
        """How to train the paper's model, or `recommended`, on all the data with its tuned settings."""

    @property
    def strictest(self) -> str:
        """Of the protocols that were run, the one most like real use."""
        return "strict" if any(run.protocol == "strict" for run in self.results.tuning) else "paper"

    @property
    def is_capped(self) -> bool:
        return self.used is not self.dataset.content

    @property
    def evidence(self) -> str:
        return "subset" if self.is_capped and self.dataset.evidence == "original" else self.dataset.evidence

    def remarks(self) -> list[str]:
        """For the note of each overall verdict."""
        return ["Preview: quick profile."] if self.profile == "quick" else []

    def check_folder(self) -> None:
        tables = [f"{table}.csv" for table in ("claims", "comparisons", *self.own_tables)]
        models = [f"{MODELS_FOLDER}/{model}{suffix}" for model in self.saved_models for suffix in SUFFIXES]
        result_files.check_folder(self.folder, tables + models)

    def findings(self, claim: Claim, protocol: str, recipe: str) -> list[Finding]:
        needs = claim.needs | {need for name, need in self.protocol_needs.items() if name == protocol}
        return claims.findings(replace(claim, needs=needs), self.results, protocol, recipe, self.available())

    def judge(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The verdicts, and the measured comparisons behind them."""
        verdicts, comparisons = [], []
        for claim in self.claims:
            for protocol, recipe in claim.conditions:
                found = self.findings(claim, protocol, recipe)
                labels = {"dataset": self.dataset.name, "protocol": protocol, "recipe": recipe}
                comparisons += [labels | finding.as_row() for finding in found]
                for row in claims.judge(found, len(self.claims)):
                    remarked = row["comparison"] == "all" and row["verdict"] != "untestable"
                    note = " ".join([row["note"], *(self.remarks() if remarked else [])]).strip()
                    verdicts.append(row | labels | {"profile": self.profile, "evidence": self.evidence, "note": note})
        return claims.claims_table(verdicts), pd.DataFrame(comparisons)

    def save(self) -> list[str]:
        tables = dict(zip(("claims", "comparisons"), self.judge(), strict=True))
        tables |= {name: getattr(self, name) for name in self.own_tables}
        models: dict[str, bytes] = {}
        for model in progress(self.saved_models, "Refitting on all the data", unit=" models"):
            models |= model_files(self.name, model, self.refit(model))
        return result_files.write_run(self.folder, self.results, self._manifest(), tables, self.unit_ids(), models)

    def best(self, headline: Headline) -> dict[str, Any]:
        """The tuned model with the best test figure, and its margin over the baseline, which wins a tie."""
        results, metric, baseline = self.results, headline.metric, Run(self.strictest, "tuned", headline.baseline)
        rows = results.select(protocol=[baseline.protocol], recipe=["tuned"], metric=[metric])
        means = rows.set_index("model")["mean"].sort_index(key=lambda names: names != baseline.model, kind="stable")
        model = means.idxmin() if headline.lower_is_better else means.idxmax()
        margin = results.difference(baseline._replace(model=model), baseline, metric)
        figures = zip(("mean", "margin", "low", "high"), (means[model], margin.mean, *margin.interval()), strict=True)
        labels = {"metric": metric, "protocol": baseline.protocol, "model": model, "baseline": baseline.model}
        return labels | {name: round(float(figure), 6) for name, figure in figures}

    def recorded_parameters(self) -> dict[str, Any]:
        """As they were used, and with no absolute path."""
        used = self.parameters.model_dump() | {"profile": self.profile, "device": self.parameters.torch_device}
        used |= {"results_dir": str(self.folder), "data": self.dataset.data}
        for name, value in used.items():
            if isinstance(value, str) and Path(value).is_absolute():
                used[name] = Path(value).name
        return used

    def _manifest(self) -> dict[str, Any]:
        results, details = self.results, self.details()
        sizes = {"read": self.counts(self.dataset.content), "used": self.counts(self.used)}
        repeats = sum(sum(seconds.values()) for seconds in results.seconds.values())
        return {
            "chapter": self.name,
            "dataset": self.dataset.name,
            "evidence": self.evidence,
            "parameters": self.recorded_parameters(),
            "budget": self.budget._asdict() | details["budget"],
            "data": details["data"] | sizes | {"has": sorted(self.available()), "files": self.dataset.reading.files},
            "best": [self.best(headline) for headline in self.headlines],
            "saved_models": self.saved_models,
            "device": self.parameters.torch_device,
            "seconds": round(time.perf_counter() - self.started),
            "cpu_seconds": round(repeats + sum(tuned.seconds for tuned in results.tuning.values())),
        }
