"""Figures of the data and of adoption. Where the data allows no figure, a sentence says why."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns
from IPython.display import HTML

from reprolib.health import inspection
from reprolib.health.chapter import Chapter
from reprolib.health.claims import ADOPTION
from reprolib.health.experiment import SWEEPS
from reprolib.health.lineup import ROLES
from reprolib.health.model import Layers
from reprolib.study import display, plots
from reprolib.study.fonts import legible
from reprolib.study.results import Run

CURVES = ("health", "deepfm", "fibinet", "din")
MOST_JOINS, WELL_REPORTED = 60, 10


def data(chapter: Chapter) -> None:
    adoptions, (_, axes) = chapter.dataset.content.adoptions, plots.panels(2, 2.5)
    joins = adoptions.groupby("user").size()
    axes[0].hist(joins, list(np.arange(0.5, joins.max() + 1)) if joins.max() <= MOST_JOINS else 40)
    axes[0].set(xlabel="adoptions of a user", ylabel="users")
    outcomes = adoptions.groupby("item")["outcome"]
    axes[1].hist(outcomes.mean()[outcomes.count() >= WELL_REPORTED], 20, range=(0, 1), color=plots.COLOURS[1])
    axes[1].set(xlabel=f"success rate of an item with {WELL_REPORTED} outcomes or more", ylabel="items")
    for ax in axes:
        ax.locator_params(axis="y", integer=True, nbins=5)
    plt.show()


def curves(chapter: Chapter) -> None:
    figure, axes = plots.panels(2, 2.9)
    rows = [chapter.results.tuning[chapter.tuned(name)].curve.assign(model=name) for name in CURVES]
    if chapter.main == "paper":
        published = chapter.experiment.learning_curve(Run("paper", "as-published", "health"))
        rows.append(published.assign(model="health, as published"))
    for ax, column, label in zip(axes, ("loss", "auc"), ("training loss", "validation AUC of adoption"), strict=True):
        plots.lines(ax, pd.concat(rows), "epoch", column, "model")
        ax.set_ylabel(label)
    plots.legend(figure)
    plt.show()


def comparison(chapter: Chapter, *metrics: str) -> None:
    rows = chapter.results.select(metric=metrics, model=list(ROLES))
    plots.dots(rows.assign(under=rows["protocol"] + ", " + rows["recipe"]), by="under")


def sweeps(chapter: Chapter) -> HTML | None:
    if ADOPTION not in chapter.available():
        return display.prose("The sweeps are not run, since this data decides neither H1 nor H2.")
    (figure, axes), intervals = plots.panels(2, 2.9, share_y=True), chapter.results.intervals()
    for ax, (name, values), label in zip(axes, SWEEPS.items(), ("embedding size", "hidden layers"), strict=True):
        rows = intervals[intervals["setting"].str.startswith(f"{name}=")]
        places = [values.index(int(setting.split("=")[1])) for setting in rows["setting"]]
        plots.lines(
            ax, rows.assign(place=places, under=rows["protocol"] + ", " + rows["recipe"]), "place", "mean", "under"
        )
        ax.set_xticks(range(len(values)), map(str, values))
        ax.set_xlabel(label)
    axes[0].set_ylabel("test AUC of health")
    plots.legend(figure)
    plt.show()
    return None


def calibration(chapter: Chapter) -> None:
    outputs = chapter.calibration.groupby("output")
    figure, axes = plots.panels(len(outputs), 3.4)
    for ax, (output, rows) in zip(axes, outputs, strict=True):
        ax.axline((0, 0), slope=1, color="0.3", linewidth=0.8, linestyle="--")
        plots.lines(ax, rows, "predicted", "observed", "model")
        ax.set(xlabel=f"predicted chance of {output}", ylabel="observed share", xlim=(0, 1), ylim=(0, 1))
        ax.set_xticks(np.linspace(0, 1, 6))
    plots.legend(figure)
    plt.show()


def layers(chapter: Chapter) -> None:
    maps, (figure, axes) = chapter.experiment.once(chapter.tuned("health"), inspection.layer_maps), plots.panels(4, 2.7)
    for ax, name in zip(axes, Layers._fields, strict=True):
        for adopted, label in enumerate(("passed over", "adopted")):
            rows = maps[(maps["layer"] == name) & (maps["adopted"] == adopted)]
            ax.scatter(rows["x"], rows["y"], s=5, marker=plots.MARKERS[adopted], label=label, linewidths=0)
        probe = chapter.results.estimate(chapter.tuned("health", f"layer={name}"), "probe-auc").mean
        ax.set(title=f"{name}\nprobe AUC {probe:.3f}", xticks=[], yticks=[], xlabel="t-SNE 1")
    axes[0].set_ylabel("t-SNE 2")
    plots.legend(figure)
    plt.show()


def attention(chapter: Chapter) -> HTML | None:
    rows, items = chapter.experiment.once(chapter.tuned("health"), inspection.attention_weights), chapter.used.items
    if rows.empty:
        return display.prose("No held-out user has a history.")
    names = items.get("title", items["item_id"]).replace("", None).fillna(items["item_id"]).str[:32].to_numpy()
    candidates, past = rows["candidate"].unique(), rows.drop_duplicates("step")["past"]
    weights = rows["weight"].to_numpy().reshape(len(candidates), -1).T
    shown, families = legible([*names[candidates], *names[past]])
    ax, reach = plots.panels(1, 1.3 + 0.24 * len(past))[1][0], np.abs(weights).max()
    sns.heatmap(weights, ax=ax, annot=True, fmt=".2f", cmap="vlag", vmin=-reach, vmax=reach, cbar=False)
    labels = [f"{name}\n({'other' if n else 'adopted'})" for n, name in enumerate(shown[: len(candidates)])]
    ax.set_xticks(np.arange(len(labels)) + 0.5, labels, fontsize=8, family=families)
    ax.set_yticks(np.arange(len(past)) + 0.5, shown[len(candidates) :], rotation=0, family=families)
    ax.set(xlabel="candidate", ylabel="past item")
    plt.show()
    return None
