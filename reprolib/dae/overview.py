"""The book's page on the published runs."""

from reprolib.dae.claims import CLAIMS
from reprolib.study import plots
from reprolib.study.overview import BaseOverview


class Overview(BaseOverview):
    declared = CLAIMS
    order = ("ml-1m", "ml-100k")
    sizes_shown = ("users", "items", "ratings")

    def plot_differences(self, claims: list[str], containing: str = "") -> None:
        rows = self.differences(claims)
        rows = rows[rows["comparison"].str.contains(containing)]
        plots.dots(rows, by="dataset", panel="under", y="comparison", zero_line=True)
