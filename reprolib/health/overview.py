"""The book's page on the published runs."""

from reprolib.health import success_figures, worlds
from reprolib.health.claims import CLAIMS
from reprolib.health.lineup import ROLES, with_role
from reprolib.study.overview import BaseOverview, Task

SHOWN = ["health", "health-no-efficacy", *with_role("baseline"), "item-rate", "recommended"]


class Overview(BaseOverview):
    name, title = "health", "Health interventions"
    declared, roles = CLAIMS, ROLES
    tasks = (Task("auc", ("popularity",)),)
    order = ("ml-1m", "oulad", "coat", "simulated")

    def plot_rates(self) -> None:
        """Where the measured rate is unbiased."""
        rows = self.intervals.query("recipe == 'tuned' and setting == ''")
        rows = rows.assign(under=rows["dataset"] + ", " + rows["protocol"])[rows["model"].isin(SHOWN)]
        success_figures.three_rates(
            rows[rows["under"].isin(["coat, strict", "simulated, " + worlds.UNDER[0]])], "under"
        )
