"""The book's page on the published runs."""

from IPython.display import HTML

from reprolib.dae.claims import CLAIMS
from reprolib.study import display, plots
from reprolib.study.overview import BaseOverview


class Overview(BaseOverview):
    declared = CLAIMS
    order = ("ml-1m", "ml-100k")
    sizes_shown = ("users", "items", "ratings")

    def weakest(self) -> HTML:
        rows = self.claims[self.claims["comparison"] != "all"]
        rows = rows.assign(under=rows["protocol"] + ", " + rows["recipe"])
        return display.table(display.verdict_details(rows, ["claim", "under"]))

    def plot_differences(self, claim: str, pattern: str = "") -> None:
        rows = self.differences([claim])
        rows = rows[rows["comparison"].str.contains(pattern)]
        rows["comparison"] = rows["comparison"].str.replace(" (?:below|over)", ":", regex=True)
        plots.dots(rows, by="dataset", panel="under", y="comparison", zero_line=True)
