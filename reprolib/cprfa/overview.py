"""The book's page on the published runs."""

from collections.abc import Sequence

import pandas as pd

from reprolib.cprfa.claims import AMAZON, CLAIMS
from reprolib.cprfa.lineup import ROLES
from reprolib.study import plots
from reprolib.study.overview import BaseOverview, Task

SIMPLE = tuple(name for name, role in ROLES.items() if role == "simple")


class Overview(BaseOverview):
    name, title = "cprfa", "CPRFA"
    declared, roles = CLAIMS, ROLES
    tasks = (Task("acc", SIMPLE), Task("ndcg@10", SIMPLE))
    order = ("music", "clothing", "cell_phones", "electronics", "movies", "mango", "ikea")

    def plot_categories(self, metrics: Sequence[str]) -> None:
        rows = self.intervals.query("model == 'cprfa' and recipe == 'tuned' and setting == slice == ''")
        rows = rows[rows["dataset"].isin(AMAZON) & rows["metric"].isin(metrics) & (rows["protocol"] != "cold")]
        plots.dots(rows, by="protocol", y="dataset")

    def plot_scores(self, metric: str, models: Sequence[str]) -> None:
        rows = self.intervals.query("recipe == 'tuned' and metric == @metric and setting == slice == ''")
        rows = pd.concat(rows[rows["model"] == model] for model in models)
        plots.dots(rows.assign(protocol=f"{metric} under " + rows["protocol"]), by="dataset", panel="protocol")
