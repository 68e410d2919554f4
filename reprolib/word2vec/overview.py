"""The book's page on the published runs."""

from IPython.display import HTML

from reprolib.study import display, plots
from reprolib.study.overview import BaseOverview
from reprolib.word2vec.claims import CLAIMS


class Overview(BaseOverview):
    declared = CLAIMS
    order = ("lastfm",)
    sizes_shown = ("users", "items", "plays")

    def counts(self) -> HTML:
        rows = self.stacked("claims").query("claim == 'W1' and protocol == 'paper' and recipe == 'tuned'")
        return display.table(display.verdict_details(rows, ["comparison"], "{:,g}"))

    def both_protocols(self, metric: str) -> HTML:
        rows = self.stacked("intervals").query("metric == @metric and recipe == 'tuned' and setting == slice == ''")
        return display.table(display.figures(rows.assign(under=rows["dataset"] + ", " + rows["protocol"]), "under"))

    def plot_differences(self, claims: list[str], pattern: str = "") -> None:
        rows = self.differences(claims)
        rows = rows[rows["comparison"].str.contains(pattern)]
        rows = rows.assign(metric=rows["comparison"].str.split().str[0] + ", first minus second")
        rows["comparison"] = rows["claim"] + ": " + rows["comparison"].str.replace(r"^\S+ (?:at )?", "", regex=True)
        plots.dots(rows, by="under", y="comparison", zero_line=True)
