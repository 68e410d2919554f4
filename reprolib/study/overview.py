"""The book's summary of a chapter's published runs, made from their result files alone."""

from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

import pandas as pd
from IPython.display import HTML

from reprolib.study import display
from reprolib.study.claims import ALPHA, Claim
from reprolib.study.intervals import Estimate
from reprolib.study.result_files import read_csv, saved_runs


class BaseOverview:
    declared: ClassVar[Sequence[Claim]]
    order: ClassVar[tuple[str, ...]]  # of the runs
    sizes_shown: ClassVar[tuple[str, ...]]

    def __init__(self, folder: str) -> None:
        runs = saved_runs(Path(folder))
        self.runs = {name: runs[name] for name in (*self.order, *runs) if name in runs}
        self.claims = read_csv(Path(folder, "claims.csv"))

    def data(self, with_contents: bool = False) -> HTML:
        rows = []
        for name, run in self.runs.items():
            manifest = run.manifest
            read, used = manifest["data"]["read"], manifest["data"]["used"]
            sizes = {
                what: f"{used[what]:,}" + (f" of {read[what]:,}" if used[what] < read[what] else "")
                for what in self.sizes_shown
            }
            about = {"run": name, "evidence": manifest["evidence"], "profile": manifest["parameters"]["profile"]}
            contents = {"has": ", ".join(manifest["data"]["has"])} if with_contents else {}
            rows.append(about | sizes | contents | {"CPU minutes": round(manifest["cpu_seconds"] / 60)})
        return display.table(pd.DataFrame(rows))

    def verdicts(self, run: str = "") -> HTML:
        """Across the runs, or of the one named."""
        judged = self.runs[run].table("claims") if run else self.claims
        return display.table(display.verdict_overview(self.declared, judged))

    def details(self, protocol: str, recipe: str) -> HTML:
        rows = self.claims.query("protocol == @protocol and recipe == @recipe")
        rows = rows[(rows["comparison"] != "all") | (rows["verdict"] == "untestable")]
        return display.table(display.verdict_details(rows).rename(columns={"comparison": "data"}))

    def scores(self, protocol: str, metric: str, recipe: str = "tuned") -> HTML:
        rows = self.stacked("intervals").query("protocol == @protocol and metric == @metric and recipe == @recipe")
        return display.table(display.figures(rows.query("setting == '' and slice == ''"), "dataset"))

    def differences(self, claims: Sequence[str]) -> pd.DataFrame:
        """These claims' comparisons with the intervals that judge them, in the order of their conditions."""
        rows = self.stacked("comparisons").query("claim in @claims and missing == ''")
        ends = [Estimate(*row).interval(ALPHA / len(self.declared)) for row in rows[list(Estimate._fields)].to_numpy()]
        rows[["low", "high"]] = ends
        return rows.assign(under=rows["protocol"] + ", " + rows["recipe"]).sort_values("under", kind="stable")

    def stacked(self, table: str) -> pd.DataFrame:
        labelled = (
            run.table(table).assign(dataset=name, evidence=run.manifest["evidence"]) for name, run in self.runs.items()
        )
        return pd.concat(labelled, ignore_index=True)
