"""A running study's work as the tables and the manifest of its result files."""

import json
import re
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from reprolib.errors import InputError, choices
from reprolib.metrics import LOWER_IS_BETTER, within_range
from reprolib.study import claims
from reprolib.study.claims import Claim, Finding
from reprolib.study.result_files import FORMAT, TABLES
from reprolib.study.task import PROTOCOLS, Headline
from reprolib.study.units import Run

if TYPE_CHECKING:
    from reprolib.study.study import Study


class Record:
    """The source of a live ``Results``."""

    def __init__(self, study: "Study") -> None:
        self.study, self.task, self.engine, self.started = study, study.task, study.engine, time.perf_counter()
        self.repeats, self.estimate = self.engine.units.repeats, self.engine.units.estimate
        self._digests: dict[str, str] = {}

    def roles(self) -> dict[str, str]:
        tested = {run.model for run in self.engine.settings}
        return {name: role for name, role in self.engine.lineup.roles.items() if name in tested}

    def table(self, name: str) -> pd.DataFrame:
        if name in (own := self.study.paper.tables):
            return own[name](self.study)
        if name not in TABLES:
            raise InputError(f"There is no table {name!r}. {choices(name, [*TABLES, *own])}")
        if name in ("claims", "comparisons"):
            return self._judged()[name == "comparisons"]
        table = self._tuning(name) if name in ("trials", "curves") else getattr(self.engine.units, name)()
        return table.assign(dataset=self.task.dataset.name)[["dataset", *table]]

    def manifest(self) -> dict[str, Any]:
        study, task, engine, whole = self.study, self.task, self.engine, self.task.dataset.content
        data = {"digest": whole.digest, "dropped": dict(whole.dropped), **task.details()}
        data |= {"read": task.counts(whole), "used": task.counts(task.used), "has": sorted(task.available())}
        searched = dict.fromkeys(task.tuning_protocol(run.protocol) for run in engine.settings)
        fits = {key: seconds for spent in engine.seconds.values() for key, seconds in spent.items()}
        return {
            "format": FORMAT,
            "chapter": study.paper.name,
            "task": task.name,
            "dataset": task.dataset.name,
            "evidence": task.evidence,
            "parameters": self.parameters(),
            "budget": task.budget._asdict() | task.limits | dict(study.paper.limits.get(task.profile, {})),
            "data": data | {"files": task.dataset.reading.files, "unread": task.dataset.reading.unread},
            "splits": {name: self._split_digest(name) for name in searched},
            "roles": self.roles(),
            "best": [best for headline in task.headlines if (best := self._best(headline))],
            "device": task.device,
            "seconds": round(time.perf_counter() - self.started),
            "cpu_seconds": round(sum(fits.values()) + sum(tuned.seconds for tuned in engine.tuning.values())),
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

    def findings(self, claim: Claim, protocol: str, recipe: str) -> list[Finding]:
        task = self.task
        needs = {*claim.needs} | ({task.protocol_needs.get(protocol, f"a protocol named {protocol}")} - {""})
        if claim.measure and task.available().issuperset(claim.needs):
            return claim.measure(task)
        if protocol in task.ruled_out and not needs:
            return [Finding(claim.id, missing=f"The protocol {protocol} is not run: {task.why_not(protocol)}.")]
        for scope, lacking in (("protocol", needs & task.lacks(protocol)), ("run", needs - task.available())):
            if lacking:
                return [Finding(claim.id, missing=f"This {scope} lacks: {', '.join(sorted(lacking))}.")]
        if protocol not in self.study.protocols:
            return [Finding(claim.id, missing=f"This run leaves out the protocol {protocol}.")]
        tested = {run.model for run in self.engine.settings if run[:2] == (protocol, recipe)}
        return claims.findings(claim, self.study.results, (protocol, recipe), task.available(), tested)

    def _judged(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The verdicts, and the measured comparisons behind them."""
        task, declared, verdicts, comparisons = self.task, self.study.paper.claims, [], []
        remarks = task.remarks()
        if task.profile == "quick":
            remarks.append("Preview: quick profile.")
        if self.engine.lineup.fixed:
            remarks.append("Some settings were fixed by hand.")
        for claim in declared:
            for protocol, recipe in claim.conditions:
                found = self.findings(claim, protocol, recipe)
                labels = {"dataset": task.dataset.name, "protocol": protocol, "recipe": recipe}
                comparisons += [labels | finding.as_row() for finding in found]
                for row in claims.judge(found, len(declared)):
                    remarked = row["comparison"] == "all" and row["verdict"] != "untestable"
                    note = " ".join([row["note"], *remarks]).strip() if remarked else row["note"].strip()
                    verdicts.append(row | labels | {"profile": task.profile, "evidence": task.evidence, "note": note})
        columns = ["dataset", "protocol", "recipe", *Finding("").as_row()]
        return claims.claims_table(verdicts), pd.DataFrame(comparisons, columns=columns)

    def _tuning(self, name: str) -> pd.DataFrame:
        tables = {run: tuned.trials if name == "trials" else tuned.curve for run, tuned in self.engine.tuning.items()}
        if not tables:
            return pd.DataFrame(columns=[*Run._fields, "validation", "epoch" if name == "curves" else "settings"])
        rows = pd.concat(tables, names=[*Run._fields, None]).reset_index(level=Run._fields).reset_index(drop=True)
        return rows.assign(settings=rows["settings"].map(json.dumps)) if name == "trials" else rows

    def _split_digest(self, protocol: str) -> str:
        """A hash of the rows that the protocol's first repeat tests. Runs can be paired only if theirs are equal."""
        if protocol not in self._digests:
            _, held_out = self.task.split_rows(self.task.problem(protocol, "test").stage)
            self._digests[protocol] = f"{pd.util.hash_pandas_object(held_out, index=False).to_numpy().sum():016x}"
        return self._digests[protocol]

    def _model(self, run: Run) -> dict[str, Any]:
        tuned = self.engine.tuning.get(run)
        return run._asdict() | {
            "settings": self.engine.settings[run],
            "trials": len(tuned.trials) if tuned else 0,
            "tuning_seconds": round(tuned.seconds, 1) if tuned else 0,
            "seconds_per_repeat": round(float(np.mean(list(self.engine.seconds[run].values()))), 1),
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
