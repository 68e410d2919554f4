"""A running study's work as the tables and the manifest of its result files."""

import json
import re
import time
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from reprolib.errors import InputError, choices
from reprolib.metrics import LOWER_IS_BETTER, within_range
from reprolib.study.blocks import Run
from reprolib.study.intervals import Estimate, estimate
from reprolib.study.judge import judge_run
from reprolib.study.ledger import SEARCH, Name
from reprolib.study.result_files import FORMAT, TABLES
from reprolib.study.task import PROTOCOLS, Headline

if TYPE_CHECKING:
    from reprolib.study.study import Study


class Record:
    """The source of a live ``Results``."""

    def __init__(self, study: "Study") -> None:
        self.study, self.task, self.engine, self.started = study, study.task, study.engine, time.perf_counter()
        self.repeats = self.engine.blocks.repeats
        self._digests: dict[tuple[str, int], str] = {}

    def estimate(self, run: Run, metric: str, slice_name: str) -> Estimate | None:
        return estimate(repeats) if (repeats := self.repeats(run, metric, slice_name)) else None

    def roles(self) -> dict[str, str]:
        tested = {run.model for run in self.engine.settings}
        return {name: role for name, role in self.engine.lineup.roles.items() if name in tested}

    def table(self, name: str) -> pd.DataFrame:
        if name in (own := self.study.paper.tables):
            return own[name](self.study)
        if name not in TABLES:
            raise InputError(f"There is no table {name!r}. {choices(name, [*TABLES, *own])}")
        if name in ("claims", "parts", "comparisons"):
            return judge_run(self.study.paper.claims, self.study.results)[name]
        table = self._tuning(name) if name in ("trials", "curves") else getattr(self.engine.blocks, name)()
        return table.assign(dataset=self.task.dataset.name)[["dataset", *table]]

    def scope(self) -> dict[str, Any]:
        return self._scope

    def experiment(self) -> dict[str, Any]:
        """The entries of the manifest that are known before any work."""
        study, task, whole = self.study, self.task, self.task.dataset.content
        data = {"digest": whole.digest, "dropped": dict(whole.dropped), **task.details()}
        data |= {"read": task.counts(whole), "used": task.counts(task.used)}
        return {
            "format": FORMAT,
            "chapter": study.paper.name,
            "task": task.name,
            "dataset": task.dataset.name,
            "evidence": task.evidence,
            "parameters": self.parameters(),
            "budget": task.budget._asdict() | task.limits | dict(study.paper.limits.get(task.profile, {})),
            "data": data | {"files": task.dataset.reading.files, "unread": task.dataset.reading.unread},
        }

    def manifest(self) -> dict[str, Any]:
        task, engine, plan, manifest = self.task, self.engine, self.study.plan, self.experiment()
        manifest["data"]["has"] = sorted(task.available())
        repeats: dict[str, int] = {}
        for run, tests in engine.tests.items():
            protocol = task.tuning_protocol(run.protocol)
            repeats[protocol] = max(repeats.get(protocol, 0), len(tests))
        used = engine.ledger.used.values()
        return manifest | {
            "plan": plan and {"status": plan.status, "digest": plan.digest},
            "scope": self.scope(),
            "splits": {name: [self.split_digest(name, one) for one in range(count)] for name, count in repeats.items()},
            "roles": self.roles(),
            "best": [best for headline in task.headlines if (best := self._best(headline))],
            "device": task.device,
            "seconds": round(time.perf_counter() - self.started),
            "cpu_seconds": round(sum({work.key: work.seconds for work in used}.values())),
            "work_commits": sorted({work.commit for work in used if work.commit}),
            "trusted_work": len(engine.ledger.trusted & engine.ledger.used.keys()),
            "models": [self._model(run) for run in engine.settings],
        }

    def parameters(self) -> dict[str, Any]:
        """As they were used, and with no absolute path."""
        task = self.task
        used = task.parameters.model_dump() | {"profile": task.profile, "device": task.device}
        used |= {"results_dir": str(self.study.folder), "data": task.dataset.data}
        used["models"] = re.sub(r"(^|,)\s*[/~][^,]*/", r"\1", used["models"])
        return {
            name: Path(value).name if isinstance(value, str) and Path(value).is_absolute() else value
            for name, value in used.items()
        }

    def split_digest(self, protocol: str, repeat: int) -> str:
        """A hash of the rows that a repeat tests. Runs can be paired only if theirs are equal."""
        if (protocol, repeat) not in self._digests:
            _, held_out = self.task.split_rows(self.task.problem(protocol, "test", repeat).stage)
            hashes = pd.util.hash_pandas_object(held_out, index=False).to_numpy()
            self._digests[protocol, repeat] = f"{hashes.sum():016x}"
        return self._digests[protocol, repeat]

    @cached_property
    def _scope(self) -> dict[str, Any]:
        study, task, remarks = self.study, self.task, self.task.remarks()
        if task.profile == "quick":
            remarks.append("Preview: quick profile.")
        if self.engine.lineup.fixed:
            remarks.append("Some settings were fixed by hand.")
        not_run = {
            name: f"The protocol {name} is not run: {task.why_not(name) or 'this run leaves it out'}."
            for name in task.protocol_needs
            if name not in study.protocols
        }
        return {
            "dataset": task.dataset.name,
            "profile": task.profile,
            "evidence": task.evidence,
            "has": sorted(task.available()),
            "lacks": {name: sorted(task.lacks(name)) for name in study.protocols},
            "not_run": not_run,
            "has_all_extras": study.extras.has_all,
            "margins": study.margins,
            "remarks": remarks,
        }

    def _tuning(self, name: str) -> pd.DataFrame:
        tables = {
            (*search.label, search.repeat): tuned.trials if name == "trials" else tuned.curve
            for search, tuned in self.engine.tuning.items()
        }
        labels = [*Run._fields, "repeat"]
        if not tables:
            return pd.DataFrame(columns=[*labels, "validation", "epoch" if name == "curves" else "settings"])
        rows = pd.concat(tables, names=[*labels, None]).reset_index(level=labels).reset_index(drop=True)
        rows = rows[[*rows.columns.drop("repeat"), "repeat"]]
        return rows.assign(settings=rows["settings"].map(json.dumps)) if name == "trials" else rows

    def _model(self, run: Run) -> dict[str, Any]:
        tests = self.engine.tests[run]
        names = (Name(run, repeat, SEARCH) for repeat in range(len(tests)))
        searches = [self.engine.tuning[name] for name in names if name in self.engine.tuning]
        return run._asdict() | {
            "settings": self.engine.settings[run],
            "trials": len(searches[0].trials) if searches else 0,
            "tuning_seconds": round(sum(tuned.seconds for tuned in searches) / len(tests), 1),
            "seconds_per_repeat": round(sum(work.seconds for work in tests) / len(tests), 1),
            "repeats": len(tests),
            "failures": sum(work.content["failures"] for work in tests),
        }

    def _best(self, headline: Headline) -> dict[str, Any] | None:
        """The tuned model with the best test figure, and its margin over the baseline, which wins a tie."""
        results, metric = self.study.results, headline.metric
        rows = results.select(recipe="tuned", metric=metric, protocol=PROTOCOLS)
        if rows.empty:
            return None
        baseline = Run(rows["protocol"].iloc[0], "tuned", headline.baseline)
        means = rows[rows["protocol"] == baseline.protocol].set_index("model")["mean"]
        means = means.sort_index(key=lambda names: names != baseline.model, kind="stable")
        model = means.idxmin() if metric in LOWER_IS_BETTER else means.idxmax()
        margin = results.difference(baseline._replace(model=model), baseline, metric)
        figures = (
            means[model],
            *((margin.mean, *within_range(metric, *margin.interval(), is_difference=True)) if margin else [np.nan] * 3),
        )
        labels = {"metric": metric, "protocol": baseline.protocol, "model": model, "baseline": baseline.model}
        named = zip(("mean", "margin", "low", "high"), figures, strict=True)
        return labels | {name: round(float(figure), 6) if np.isfinite(figure) else None for name, figure in named}
