"""The chapter's figures."""

from collections.abc import Sequence

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.ticker import NullFormatter

from reprolib.cprfa.chapter import Chapter
from reprolib.cprfa.experiment import PAPER_EPOCHS
from reprolib.cprfa.lineup import ROLES
from reprolib.study import plots


def degrees(chapter: Chapter) -> None:
    catalogue = chapter.used
    figure, (ax,) = plots.panels()
    for end, label, style in ((0, "links from a product", "-"), (1, "links to a product", "--")):
        degree = np.bincount(catalogue.links[:, end], minlength=len(catalogue.items))
        at_least = np.bincount(degree)[::-1].cumsum()[::-1] / len(degree)
        ax.loglog(np.arange(1, len(at_least)), at_least[1:], style, label=label)
    ax.set(xlabel="number of links", ylabel="share with at least as many")
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_formatter("{x:g}")
        axis.set_minor_formatter(NullFormatter())
    plots.legend(figure)
    plt.show()


def training_curves(chapter: Chapter) -> None:
    curves = pd.concat(
        tuned.curve.assign(model=run.model)
        for run, tuned in chapter.results.tuning.items()
        if run[:2] == ("paper", "tuned") and ROLES[run.model] in ("paper", "baseline")
    )
    figure, axes = plots.panels(2, 3.6)
    for ax, column, label in zip(axes, ("loss", "validation"), ("training loss", "validation accuracy"), strict=True):
        plots.lines(ax, curves[np.isfinite(curves["loss"])], "epoch", column, "model", curves["model"].unique())
        ax.set_ylabel(label)
    # A distance can start far too large; above 1 a model is worse than guessing.
    axes[0].set_ylim(0, min(axes[0].get_ylim()[1], 1))
    plots.legend(figure)
    plt.show()


def convergence(chapter: Chapter) -> None:
    rows = chapter.results.intervals().query("metric == 'validation-acc'")
    rows = rows.assign(epoch=rows["setting"].str.removeprefix("epochs=").astype(int), line="cprfa, as-published")
    figure, (ax,) = plots.panels()
    plots.lines(ax, rows.sort_values("epoch"), "epoch", "mean", "line")
    ax.axvline(PAPER_EPOCHS, color="0.3", linestyle="--", label="the paper's limit")
    ax.axhline(0.5, color="0.3", linestyle=":", label="chance")
    ax.set_ylabel("validation accuracy")
    plots.legend(figure)
    plt.show()


def comparison(chapter: Chapter, by: str, metrics: Sequence[str], **where: Sequence[str]) -> None:
    """Every model's figures, coloured by recipe, protocol or slice, among the rows that ``where`` allows."""
    rows = chapter.results.select(**where, model=list(ROLES), metric=metrics)
    plots.dots(rows.assign(slice=rows["slice"].replace("", "all pairs")), by)


def attention(chapter: Chapter) -> None:
    modalities = chapter.attention.groupby("modality")
    figure, axes = plots.panels(len(modalities), share_y=True)
    lowest, highest = chapter.attention["weight"].quantile([0.01, 0.99])
    for ax, (modality, rows) in zip(axes, modalities, strict=True):
        weights = rows.pivot(index="pair", columns="coordinate", values="weight")
        weights = weights[weights.mean().sort_values(ascending=False).index]
        image = ax.imshow(weights, aspect="auto", cmap="cividis", vmin=lowest, vmax=highest, interpolation="nearest")
        ax.set_xlabel(f"{modality} coordinates, by mean weight")
        ax.grid(False)
    axes[0].set_ylabel("held-out link")
    figure.colorbar(image, ax=axes, label="α times d (1 is an equal share)", extend="both")
    plt.show()
