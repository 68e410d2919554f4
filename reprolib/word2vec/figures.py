"""The chapter's figures."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.ticker import NullFormatter, StrMethodFormatter

from reprolib.study import plots
from reprolib.study.claims import CONDITIONS
from reprolib.study.fonts import legible
from reprolib.study.results import Run
from reprolib.word2vec.chapter import Chapter
from reprolib.word2vec.claims import BASELINES
from reprolib.word2vec.experiment import DIMENSIONS, EPOCHS, WINDOWS
from reprolib.word2vec.inspection import NEAREST, SAME_ARTIST, SHUFFLED, SHUFFLED_WITHIN
from reprolib.word2vec.jobs import CUTOFFS
from reprolib.word2vec.lineup import ROLES
from reprolib.word2vec.queries import artists_of

# One order for every figure, so that a model keeps its colour.
COMPARED = ["word2vec", *BASELINES, "recommended", "sequential-rules", "session-knn", "skipgram", "popularity"]
SWEEPS = {"window": (WINDOWS, 6), "dimensions": (DIMENSIONS, 150)}  # each with the paper's choice
CONTROLS = {"": "true", SHUFFLED_WITHIN: "shuffled\nwithin a\nlistener", SHUFFLED: "shuffled"}


def gaps_and_lengths(chapter: Chapter) -> None:
    raw, rules = next(iter(chapter.steps.values())), chapter.rules
    minutes = np.diff(raw.time)[np.diff(raw.user) == 0] / 60
    _, (left, right) = plots.panels(2)
    counts, edges = np.histogram(minutes.clip(0.1, 1e5), np.logspace(-1, 5, 61))
    left.stairs(counts, edges, fill=True)
    left.axvline(rules.gap_minutes, color="0.25", linestyle="--", label=f"{rules.gap_minutes:g} minutes")
    left.set(xscale="log", yscale="log", xlabel="minutes since the listener's last play", ylabel="plays")
    left.set_xticks([0.1, 1, 10, 100, 1000, 100_000])
    for axis in (left.xaxis, left.yaxis):
        axis.set(major_formatter=StrMethodFormatter("{x:,g}"), minor_formatter=NullFormatter())
    longest = min(int(1.5 * rules.max_length), raw.lengths.max() + 1)
    for label, sessions, fill in (("cut at gaps", raw, True), ("after all steps", chapter.sessions, False)):
        counts = np.bincount(sessions.lengths.clip(max=longest), minlength=longest + 1)[1:]
        colour = plots.COLOURS[not fill]
        right.stairs(
            counts, np.arange(longest + 1) + 0.5, fill=fill, color=colour, linewidth=1.6 * (not fill), label=label
        )
    right.set(xlabel=f"tracks in a session (last bar: {longest} or more)", ylabel="sessions")
    for ax in (left, right):
        ax.legend(frameon=False)
    plt.show()


def convergence(chapter: Chapter) -> None:
    figure, (ax,) = plots.panels(1, 2.8)
    plots.lines(ax, chapter.convergence, "epochs", "f1@5", "settings")
    ax.update_datalim([(EPOCHS[0], 0)])
    ax.autoscale_view()
    ax.set(ylabel="validation F1@5", xticks=EPOCHS)
    plots.legend(figure)
    plt.show()


def sweeps(chapter: Chapter, paired: bool) -> None:
    """The paper's figures 3 and 4; or each point minus the paper's choice, in which the listeners' noise cancels."""
    results, (figure, axes) = chapter.results, plots.panels(2, share_y=True)
    for ax, (name, (values, chosen)) in zip(axes, SWEEPS.items(), strict=True):
        rows = []
        for condition, value in ((condition, value) for condition in CONDITIONS for value in values):
            point, base = (Run(*condition, "word2vec", f"{name}={number}") for number in (value, chosen))
            if results.has(point, "f1@5"):
                found = results.difference(point, base, "f1@5") if paired else results.estimate(point, "f1@5")
                rows.append((", ".join(condition), value, found.mean, *found.interval()))
        table = pd.DataFrame(rows, columns=["under", name, "mean", "low", "high"])
        plots.lines(ax, table, name, "mean", "under", [", ".join(condition) for condition in CONDITIONS])
        if paired:
            ax.axhline(0, color="0.25", linewidth=0.9)
    axes[0].set_ylabel("F1@5 minus that at the paper's choice" if paired else "F1@5")
    plots.legend(figure)
    plt.show()


def mrr_by_k(intervals: pd.DataFrame) -> None:
    """The paper's figure 6."""
    rows = intervals.query("protocol == 'paper' and setting == '' and slice == ''")
    rows = rows.assign(K=rows["metric"].map({f"mrr@{k}": k for k in CUTOFFS})).dropna(subset="K")
    # Side by side, so that the bars do not hide each other.
    rows["K"] += (rows["model"].map({name: n for n, name in enumerate(COMPARED)}) - len(COMPARED) // 2) * 0.22
    figure, axes = plots.panels(2, 4.2, share_y=True)
    for ax, recipe in zip(axes, ("as-published", "tuned"), strict=True):
        shown = rows[(rows["recipe"] == recipe) & rows["model"].isin(COMPARED)].sort_values("K")
        plots.lines(ax, shown.drop(columns="low"), "K", "mean", "model", COMPARED)
        colours = [plots.COLOURS[COMPARED.index(name)] for name in shown["model"]]
        ax.vlines(shown["K"], shown["low"], shown["high"], colors=colours, linewidth=1)
        ax.set(title=recipe, xticks=CUTOFFS)
    axes[0].set_ylabel("MRR@K")
    plots.legend(figure)
    plt.show()


def artist_map(chapter: Chapter) -> None:
    """The paper's figure 5, and the measured version of what it is said to show."""
    figure, (left, right) = plots.panels(2, 4.8, widths=[5, 2])
    tracks = chapter.portrait.assign(name=artists_of(chapter.used).to_numpy()[chapter.portrait["track"]])
    groups = list(tracks.groupby("name", sort=False))
    names, families = legible(name[:28] or "no artist" for name, _ in groups)
    marks = [
        left.scatter(rows["x"], rows["y"], 26, color=plots.COLOURS[number % 10], marker=plots.MARKERS[number % 10])
        for number, (_, rows) in enumerate(groups)
    ]
    figure.legend(marks, names, loc="outside upper center", ncols=4, frameon=False, prop={"family": families})
    left.set(xticks=[], yticks=[])
    rows = chapter.results.select(
        protocol=["paper"], recipe=["tuned"], model=["word2vec"], metric=[SAME_ARTIST], setting=list(CONTROLS)
    )
    labels = rows["setting"].map(CONTROLS)
    right.bar(labels, rows["mean"], color="0.7")
    right.vlines(labels, rows["low"], rows["high"], color="0.15")
    right.set(xlabel="artists", ylabel=f"same artist among the {NEAREST} nearest")
    right.set_visible(not rows.empty)
    plt.show()


def by_target(intervals: pd.DataFrame) -> None:
    rows = _tuned(intervals).query("metric == 'mrr@20' and slice != ''")
    if rows.empty:
        print("No target has a known artist.")
        return
    plots.dots(rows.assign(panel="MRR@20, " + rows["slice"] + " targets"), by="protocol", panel="panel")


def comparison(intervals: pd.DataFrame, *metrics: str) -> None:
    rows = _tuned(intervals).query("slice == ''")
    plots.dots(pd.concat([rows[rows["metric"] == metric] for metric in metrics]), by="protocol")


def _tuned(intervals: pd.DataFrame) -> pd.DataFrame:
    rows = intervals.query("recipe == 'tuned' and setting == ''")
    return rows.sort_values("model", key=lambda names: names.map(list(ROLES).index), kind="stable")
