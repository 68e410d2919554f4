"""The book's summary of the published runs, made from their result files alone."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd
from IPython.display import HTML

from reprolib.cprfa.claims import CLAIMS, CONDITIONS
from reprolib.study import display, plots
from reprolib.study.claims import ALPHA
from reprolib.study.intervals import Estimate, weighted_sum
from reprolib.study.result_files import read_csv, saved_runs

ORDER = ("music", "clothing", "cell_phones", "electronics", "movies", "mango", "ikea")


class Overview:
    def __init__(self, folder: str) -> None:
        runs = saved_runs(Path(folder))
        self.runs = {name: runs[name] for name in (*ORDER, *runs) if name in runs}
        self.claims = read_csv(Path(folder, "claims.csv"))

    def data(self) -> HTML:
        rows = []
        for name, run in self.runs.items():
            manifest = run.manifest
            read, used = manifest["data"]["read"], manifest["data"]["used"]
            sizes = {
                what: f"{used[what]:,}" + (f" of {read[what]:,}" if used[what] < read[what] else "")
                for what in ("products", "links")
            }
            about = {"run": name, "evidence": manifest["evidence"], "profile": manifest["parameters"]["profile"]}
            cost = {"CPU minutes": round(manifest["cpu_seconds"] / 60)}
            rows.append(about | sizes | {"has": ", ".join(manifest["data"]["has"])} | cost)
        return display.table(pd.DataFrame(rows))

    def verdicts(self) -> HTML:
        return display.table(display.verdict_overview(CLAIMS, self.claims))

    def details(self, protocol: str, recipe: str) -> HTML:
        rows = self.claims.query("protocol == @protocol and recipe == @recipe")
        rows = rows[(rows["comparison"] != "all") | (rows["verdict"] == "untestable")]
        details = display.verdict_details(rows).rename(columns={"comparison": "data"})
        return display.table(details)

    def sizes(self) -> HTML:
        """The paper's average gains beside ours on the Amazon sets, in points and as a share of the rival's figure."""
        rows = self._stacked("comparisons").query("protocol == 'paper' and evidence != 'stand-in'")
        rows = rows.dropna(subset="paper_value").assign(relative=lambda found: found["mean"] / found["reference"])
        rows = rows.sort_values("comparison", kind="stable")
        by_comparison = rows.groupby(["comparison", "paper_value", "recipe"], sort=False)
        table = []
        for (comparison, claimed, recipe), found in by_comparison:
            parts = [Estimate(*row) for row in found[list(Estimate._fields)].to_numpy()]
            mean = weighted_sum(parts, [1 / len(parts)] * len(parts))
            gap = display.with_interval(mean.mean, *mean.interval(), signed=True)
            ours = {"our difference": gap, "ours, relative": f"{found['relative'].mean():+.2%}"}
            table.append({"comparison": comparison, "recipe": recipe, "paper": f"{claimed:.2%}", **ours})
        return display.table(pd.DataFrame(table))

    def scores(self, protocol: str, metric: str, recipe: str = "tuned") -> HTML:
        rows = self._stacked("intervals").query("protocol == @protocol and metric == @metric and recipe == @recipe")
        return display.table(display.figures(rows.query("setting == '' and slice == ''"), "dataset"))

    def plot_differences(self, claims: Sequence[str]) -> None:
        rows = self._stacked("comparisons").query("claim in @claims and missing == ''")
        rows = rows[~rows["comparison"].str.endswith("-image")]
        ends = [Estimate(*row).interval(ALPHA / len(CLAIMS)) for row in rows[list(Estimate._fields)].to_numpy()]
        rows[["low", "high"]] = ends
        rows["under"] = rows["protocol"] + ", " + rows["recipe"]
        rows["comparison"] = rows["comparison"].str.replace(r"^acc (of )?", "", regex=True)
        conditions = [", ".join(condition) for condition in CONDITIONS]
        rows = rows.sort_values("under", key=lambda column: column.map(conditions.index), kind="stable")
        rows["under"] = rows["under"] + ": difference in accuracy"
        plots.dots(rows, by="dataset", panel="under", y="comparison", zero_line=True)

    def plot_scores(self, metric: str, models: Sequence[str]) -> None:
        rows = self._stacked("intervals").query("recipe == 'tuned' and metric == @metric and setting == slice == ''")
        rows = pd.concat(rows[rows["model"] == model] for model in models)
        plots.dots(rows.assign(protocol=f"{metric} under " + rows["protocol"]), by="dataset", panel="protocol")

    def _stacked(self, table: str) -> pd.DataFrame:
        labelled = (
            run.table(table).assign(dataset=name, evidence=run.manifest["evidence"]) for name, run in self.runs.items()
        )
        return pd.concat(labelled, ignore_index=True)
