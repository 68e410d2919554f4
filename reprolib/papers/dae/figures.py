"""The figure that both the notebook and the book's page of findings show."""

from IPython.display import HTML
from matplotlib.figure import Figure

from reprolib.report import plots
from reprolib.study.results import Results
from reprolib.tasks.ratings.evaluation import BY_RATING


def rating_against_ranking(results: Results) -> Figure | HTML:
    """Each model that was tuned for RMSE, with the recall and the popularity of its highest predicted ratings."""
    rows = results.select(protocol="paper", recipe="tuned", setting=["", BY_RATING], model=results.roles)
    means = rows.set_index(["model", "setting", "metric"])["mean"].to_dict()
    names = [name for name in results.roles if (name, BY_RATING, "recall@50") in means and not name.startswith("dae-")]
    figure, (left, right) = plots.panels(2, 3.9, share_y=True)
    for number, name in enumerate(names):
        style, recall = plots.style(number), means[name, BY_RATING, "recall@50"]
        left.plot(means[name, "", "rmse"], recall, linestyle="", label=name, **style)
        right.plot(means[name, BY_RATING, "popularity@50"], recall, **style)
    if names and (level := means.get(("popularity", "", "recall@50"))):
        for ax in (left, right):
            ax.axhline(level, color="0.3", linestyle="--", label="popularity")
        right.plot(means["popularity", "", "popularity@50"], level, "h", color="0.3")
    left.set(xlabel="RMSE", ylabel="recall@50 of the highest predicted ratings", ylim=(0, None))
    right.set(xlabel="median number of ratings of the 50 items listed", xlim=(0, None))
    return plots.finish(figure)
