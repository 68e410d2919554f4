"""The chapter's figures."""

from collections.abc import Sequence

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from reprolib.dae.chapter import Chapter
from reprolib.dae.claims import BASELINES
from reprolib.dae.jobs import BY_RATING, ITERATIONS
from reprolib.dae.lineup import ROLES
from reprolib.study import plots
from reprolib.study.results import Run

FIVE = ["dae", *BASELINES]
# One order for every figure, so that a model keeps its colour.
RATERS = [*FIVE, "recommended", "autorec", "bias", "dae-no-side"]
RANKERS = [*FIVE, "recommended", "ease", "ials", "popularity"]


def long_tail(chapter: Chapter) -> None:
    ratings = chapter.used.ratings
    _, (left, right) = plots.panels(2)
    for side, style in (("item", "-"), ("user", "--")):
        counts = ratings[side].value_counts().to_numpy()
        left.plot(
            np.arange(len(counts) + 1) / len(counts),
            np.append(0, counts.cumsum() / counts.sum()),
            style,
            label=f"{side}s",
        )
    left.set(xlabel="share of them, those with the most ratings first", ylabel="share of all ratings")
    left.legend(frameon=False)
    values = ratings["rating"].value_counts(normalize=True).sort_index()
    if len(values) <= 20:
        right.bar([f"{value:g}" for value in values.index], values, color=plots.COLOURS[2])
    else:
        right.hist(values.index, 20, weights=values, color=plots.COLOURS[2])
    right.set(xlabel="rating", ylabel="share of all ratings")
    plt.show()


def rmse_by_iterations(intervals: pd.DataFrame) -> None:
    """The paper's figure 4. A model without iterations is a level line."""
    rows = intervals.query("protocol == 'paper' and metric == 'rmse' and slice == '' and model in @FIVE")
    curves = swept(rows, "iterations")
    level = rows[~rows["model"].isin(curves["model"]) & (rows["setting"] == "")]
    curves = pd.concat([curves, *(level.assign(iterations=count) for count in ITERATIONS)])
    figure, axes = plots.panels(2, 3.6, share_y=True)
    for ax, recipe in zip(axes, ("as-published", "tuned"), strict=True):
        plots.lines(ax, curves[curves["recipe"] == recipe], "iterations", "mean", "model", FIVE)
        ax.set(title=recipe, xticks=ITERATIONS)
    axes[0].set_ylabel("RMSE")
    plots.legend(figure)
    plt.show()


def recall_by_k(intervals: pd.DataFrame) -> None:
    """The paper's figure 5."""
    rows = intervals.query("protocol == 'paper' and setting == slice == '' and metric.str.startswith('recall@')")
    rows = rows.assign(K=rows["metric"].str.removeprefix("recall@").astype(int))
    figure, axes = plots.panels(2, 3.9, share_y=True)
    for ax, recipe in zip(axes, ("as-published", "tuned"), strict=True):
        plots.lines(ax, rows[rows["recipe"] == recipe], "K", "mean", "model", RANKERS)
        ax.set(title=recipe, xticks=sorted(rows["K"].unique()))
    axes[0].set_ylabel("recall@K")
    plots.legend(figure)
    plt.show()


def noise(chapter: Chapter) -> None:
    """Differences from no noise are paired, which the levels themselves are not."""
    views = [("rmse", "", "predicted test ratings")]
    views += [("reconstruction-rmse", part, f"restored {part or 'test'} ratings") for part in ("", "training")]
    _, axes = plots.panels(3)
    levels = chapter.noise_levels
    runs = [Run("paper", "tuned", "dae", f"noise={q:g}") for q in levels]
    for ax, (metric, part, title) in zip(axes, views, strict=True):
        gaps = [chapter.results.difference(run, runs[0], metric, part) for run in runs]
        rows = pd.DataFrame([(gap.mean, *gap.interval()) for gap in gaps], columns=["mean", "low", "high"])
        plots.lines(ax, rows.assign(q=levels, model="dae"), "q", "mean", "model")
        ax.axhline(0, color="0.25", linewidth=0.9)
        ax.set(title=title, xticks=levels)
    axes[0].set_ylabel("RMSE minus that with no noise")
    plt.show()


def cold_start(intervals: pd.DataFrame) -> None:
    rows = swept(intervals.query("protocol == 'cold'"), "revealed")
    if rows.empty:
        return
    figure, axes = plots.panels(2, 3.9)
    for ax, group in zip(axes, ("new-user", "new-item"), strict=True):
        _by_revealed(ax, rows.query("metric == 'rmse' and slice == @group"), RATERS)
        ax.set(title=f"{group.replace('-', ' ')}s", ylabel="RMSE")
    plots.legend(figure)
    plt.show()


def cold_ranking(intervals: pd.DataFrame) -> None:
    rows = swept(intervals.query("protocol == 'cold' and metric == 'recall@50'"), "revealed")
    if rows.empty:
        return
    figure, (ax,) = plots.panels(1, 3.6)
    _by_revealed(ax, rows, RANKERS)
    ax.set_ylabel("recall@50 of new users")
    plots.legend(figure)
    plt.show()


def rating_against_ranking(intervals: pd.DataFrame) -> None:
    rows = intervals.query("protocol == 'paper' and recipe == 'tuned' and slice == ''")
    means = rows.pivot(index="model", columns=["setting", "metric"], values="mean")
    figure, (left, right) = plots.panels(2, 3.9, share_y=True)
    for number, name in enumerate(RATERS[:-1]):
        style = {"color": plots.COLOURS[number], "marker": plots.MARKERS[number], "linestyle": ""}
        recall = means.loc[name, (BY_RATING, "recall@50")]
        left.plot(means.loc[name, ("", "rmse")], recall, label=name, **style)
        right.plot(means.loc[name, (BY_RATING, "popularity@50")], recall, **style)
    popularity = means.loc["popularity", ""]
    for ax in (left, right):
        ax.axhline(popularity["recall@50"], color="0.3", linestyle="--", label="popularity")
    right.plot(popularity["popularity@50"], popularity["recall@50"], "h", color="0.3")
    left.set(xlabel="RMSE", ylabel="recall@50 of the highest predicted ratings", ylim=(0, None))
    right.set(xlabel="median number of ratings of the 50 items listed", xlim=(0, None))
    plots.legend(figure)
    plt.show()


def comparison(chapter: Chapter) -> None:
    rows = chapter.results.select(recipe=["tuned"], model=list(ROLES), metric=["rmse", "recall@50"])
    plots.dots(rows.sort_values("model", key=lambda names: names.map(list(ROLES).index), kind="stable"), "protocol")


def code_map(chapter: Chapter) -> None:
    maps = {name: rows for name, rows in chapter.code_maps.items() if len(rows)}
    if not maps:
        return
    # An item of several genres is drawn with the rarest of the six commonest.
    listed = chapter.genres[next(iter(maps.values()))["item"]].explode()
    common = list(listed[listed != ""].value_counts().index[:6])
    shown = chapter.genres.map(lambda genres: next((name for name in reversed(common) if name in genres), "other"))
    figure, axes = plots.panels(len(maps), 4.4)
    for ax, (name, rows) in zip(axes, maps.items(), strict=True):
        for number, genre in [*[(7, "other")] * ("other" in set(shown)), *enumerate(common)]:
            points, style = (
                rows[shown[rows["item"]].to_numpy() == genre],
                (plots.COLOURS[number], plots.MARKERS[number]),
            )
            ax.scatter(points["x"], points["y"], 11, color=style[0], marker=style[1], linewidths=0, label=genre[:30])
        ax.set(title=name, xticks=[], yticks=[])
    plots.legend(figure)
    plt.show()


def swept(rows: pd.DataFrame, name: str) -> pd.DataFrame:
    """The rows of a sweep, with its points as a numeric column."""
    rows = rows[rows["setting"].str.startswith(f"{name}=")]
    return rows.assign(**{name: rows["setting"].str.removeprefix(f"{name}=").astype(int)}).sort_values(name)


def _by_revealed(ax: Axes, rows: pd.DataFrame, models: Sequence[str]) -> None:
    levels = sorted(rows["revealed"].unique())
    # Bands would hide one another; each model's bars stand a little apart instead.
    for number, name in enumerate(models):
        if len(shown := rows[rows["model"] == name]):
            x = shown["revealed"].map(levels.index) + 0.035 * (number - len(models) / 2)
            colour = plots.COLOURS[number]
            ax.vlines(x, shown["low"], shown["high"], color=colour, linewidth=0.8, alpha=0.6)
            ax.plot(x, shown["mean"], marker=plots.MARKERS[number], markersize=3.5, color=colour, label=name)
    ax.set(xlabel="ratings revealed", xticks=range(len(levels)), xticklabels=levels)
