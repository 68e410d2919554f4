"""The book's page on the published runs."""

from collections.abc import Sequence

import pandas as pd
from IPython.display import HTML

from reprolib.cprfa.claims import CLAIMS
from reprolib.study import display, plots
from reprolib.study.intervals import Estimate, weighted_sum
from reprolib.study.overview import BaseOverview


class Overview(BaseOverview):
    declared = CLAIMS
    order = ("music", "clothing", "cell_phones", "electronics", "movies", "mango", "ikea")
    sizes_shown = ("products", "links")

    def sizes(self) -> HTML:
        """The paper's average gains beside ours on the Amazon sets, in points and as a share of the rival's figure."""
        rows = self.stacked("comparisons").query("protocol == 'paper' and evidence != 'stand-in'")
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

    def plot_differences(self, claims: Sequence[str]) -> None:
        rows = self.differences(claims)
        rows = rows[~rows["comparison"].str.endswith("-image")]
        rows["comparison"] = rows["comparison"].str.replace(r"^acc (of )?", "", regex=True)
        rows["under"] = rows["under"] + ": difference in accuracy"
        plots.dots(rows, by="dataset", panel="under", y="comparison", zero_line=True)

    def plot_scores(self, metric: str, models: Sequence[str]) -> None:
        rows = self.stacked("intervals").query("recipe == 'tuned' and metric == @metric and setting == slice == ''")
        rows = pd.concat(rows[rows["model"] == model] for model in models)
        plots.dots(rows.assign(protocol=f"{metric} under " + rows["protocol"]), by="dataset", panel="protocol")
