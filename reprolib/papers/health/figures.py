"""What a model claims for its picks and what they achieve, as both the notebook and the book's page show it."""

import pandas as pd
from IPython.display import HTML
from matplotlib.figure import Figure

from reprolib.papers.health import simulations
from reprolib.report import plots, tables
from reprolib.report.display import Table
from reprolib.study.results import Results
from reprolib.tasks.adoptions import success
from reprolib.tasks.adoptions.simulator import Dials

RATES = {success.SELF_GRADED: "self-graded", success.MEASURED: "measured", success.RANDOM: "random choice"}
ON_TRIALS = RATES | {success.BEST_ARM: "best arm in training"}
AGAINST_TRUTH = {
    success.MEASURED: "measured success",
    success.KNOWN: "true success",
    success.TRUE_PERSONAL: "measured personal gain",
    success.KNOWN_PERSONAL: "true personal gain",
}
GAINS = {
    success.CLAIMED_GAIN: "claimed gain",
    success.TRUE_GAIN: "true gain",
    success.CLAIMED_PERSONAL: "claimed personal gain",
    success.TRUE_PERSONAL: "true personal gain",
}


def three_rates(intervals: pd.DataFrame, panel: str) -> Figure | HTML:
    """Each model's three rates, and a trial's best arm, with a panel for each value of that column."""
    rows = pd.concat(intervals[intervals["metric"] == metric].assign(rate=name) for metric, name in ON_TRIALS.items())
    return plots.dots(rows.assign(title="success rate, " + rows[panel]), "rate", "title")


def along_dial(results: Results, dial: str) -> Figure | HTML:
    values = {simulations.label(Dials()._replace(**{dial: value})): value for value in simulations.DIALLED[dial]}
    rows = results.select(setting=values)
    rows = rows.assign(**{dial: rows["setting"].map(values)})
    names = [n for n in simulations.FOLLOWED if n in results.roles]
    figure, axes = plots.panels(len(names), 2.9, share_y=True)
    for ax, name in zip(axes, names, strict=False):
        own = rows[rows["model"] == name]
        plots.lines(ax, own.assign(rate=own["metric"].map(RATES)), dial, "mean", "rate", list(RATES.values()))
        for reference, line in zip(simulations.REFERENCES, (":", "--", "-"), strict=True):
            level = rows[(rows["model"] == reference) & (rows["metric"] == success.MEASURED)]
            ax.plot(level[dial], level["mean"], line, color="0.3", linewidth=0.9, label=reference)
        ax.set(title=name, xticks=list(values.values()))
    axes[0].set_ylabel("success rate")
    return plots.finish(figure)


def gains(results: Results, setting: str, uncapped: bool = False) -> Table:
    """The gains in points of success, in one of the simulator's two fixed settings."""
    label = simulations.label(simulations.SETTINGS[setting], *([simulations.ALL_USERS] if uncapped else []))
    rows = results.select(setting=label, metric=GAINS, model=[*results.roles, *simulations.REFERENCES])
    rows[["mean", "low", "high"]] *= 100
    table = tables.side_by_side(rows, "metric", list(GAINS), "+.1f").rename(columns=GAINS)
    return Table(table.assign(community=setting)[["community", *table]])


def simulated_trials(results: Results) -> Table:
    """What a trial measures of each model's picks beside the truth, in points, in the two fixed settings."""
    settings = {simulations.label(dials, simulations.IN_TRIAL): name for name, dials in simulations.SETTINGS.items()}
    rows = results.select(setting=settings, metric=AGAINST_TRUTH)
    rows[["mean", "low", "high"]] *= 100
    rows["model"] = rows["model"] + ", with " + rows["setting"].map(settings).astype(str)
    return Table(tables.side_by_side(rows, "metric", list(AGAINST_TRUTH), ".1f").rename(columns=AGAINST_TRUTH))
