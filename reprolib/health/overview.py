"""The book's page on the published runs."""

import pandas as pd
from IPython.display import HTML

from reprolib.health import success_figures, worlds
from reprolib.health.claims import CLAIMS, DECIDED_BY, UNBIASED
from reprolib.health.lineup import with_role
from reprolib.study import display, plots
from reprolib.study.overview import BaseOverview

SHOWN = ["health", "health-no-efficacy", *with_role("baseline"), "item-rate", "recommended"]


class Overview(BaseOverview):
    declared = CLAIMS
    order = ("ml-1m", "oulad", "coat", "simulated")
    sizes_shown = ("users", "items", "adoptions")

    def data(self, with_contents: bool = False) -> HTML:
        rows = [
            {"run": name, "evidence": run.manifest["evidence"], "profile": run.manifest["parameters"]["profile"]}
            | {kind: f"{run.manifest['data']['read'][kind]:,}" for kind in self.sizes_shown}
            | {"users with rows": f"{run.manifest['data']['users_with_rows']:,}"}
            | {"CPU minutes": round(run.manifest["cpu_seconds"] / 60)}
            for name, run in self.runs.items()
        ]
        return display.table(pd.DataFrame(rows))

    def simulated_verdicts(self) -> HTML:
        success = [claim for claim in CLAIMS if UNBIASED in claim.needs]
        return display.table(display.verdict_overview(success, self.runs["simulated"].table("claims")))

    def plot_rates(self) -> None:
        """Where the measured rate is unbiased."""
        rows = self.stacked("intervals").query("recipe == 'tuned' and setting == '' and model in @SHOWN")
        rows = rows.assign(under=rows["dataset"] + ", " + rows["protocol"])
        success_figures.three_rates(
            rows[rows["under"].isin(["coat, strict", "simulated, " + worlds.UNDER[0]])], "under"
        )

    def plot_differences(self, claims: list[str], pattern: str = "") -> None:
        rows = self.differences(claims)
        decides = [claim in DECIDED_BY.get(name, ()) for claim, name in rows[["claim", "dataset"]].to_numpy()]
        rows = rows[rows["comparison"].str.contains(pattern).to_numpy() & decides]
        rows = rows.assign(
            title="first minus second, " + rows["dataset"], comparison=rows["claim"] + ": " + rows["comparison"]
        )
        plots.dots(rows, by="under", panel="title", y="comparison", zero_line=True)

    def adoption(self) -> HTML:
        rows = self.stacked("intervals").query("metric == 'auc' and recipe == 'tuned' and setting == ''")
        rows = rows[rows["dataset"].isin(["ml-1m", "oulad"])]
        return display.table(display.figures(rows.assign(under=rows["dataset"] + ", " + rows["protocol"]), "under"))
