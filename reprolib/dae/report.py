"""The chapter's tables, and its sentences that state a finding."""

import numpy as np
import pandas as pd
from IPython.display import HTML

from reprolib.dae.chapter import Chapter
from reprolib.dae.claims import PROTOCOL_NEEDS
from reprolib.dae.experiment import for_task
from reprolib.dae.inspection import NEAREST, top_items
from reprolib.dae.jobs import BY_RATING, ITERATIONS
from reprolib.dae.lineup import ROLES, Task, models_for
from reprolib.dae.protocol import returning
from reprolib.dae.rankers import MAX_DENSE_ITEMS
from reprolib.data.attributes import ZIP_COLUMNS, regions
from reprolib.seeds import generator
from reprolib.study import display, report
from reprolib.study.results import Run

METRICS: dict[Task, str] = {"rating": "rmse", "ranking": "recall@50"}
EXAMPLES: dict[str, tuple[str, str, Task]] = {
    "dae, as-published": ("as-published", "dae", "ranking"),
    "dae, tuned": ("tuned", "dae", "ranking"),
    "svd, by predicted rating": ("tuned", "svd", "rating"),
    "recommended": ("tuned", "recommended", "ranking"),
}


def banner(chapter: Chapter) -> HTML:
    return report.banner(chapter, f"whole users: {report.share_used(chapter, ['users', 'ratings'])}", "-p data ml-1m")


def data_summary(chapter: Chapter) -> HTML:
    data, features = chapter.used, chapter.experiment.side
    facts = {name: f"{count:,}" for name, count in chapter.counts(data).items()} | {
        "scale": f"{chapter.lowest:g} to {chapter.highest:g}",
        "cells that are rated": f"{len(data.ratings) / len(data.users) / len(data.items):.1%}",
        "features of a user; of an item": f"{features.users.shape[1]}; {features.items.shape[1]}",
    }
    for column in data.users.columns.intersection(ZIP_COLUMNS):
        facts["users whose zip code gives no region"] = f"{(regions(data.users[column]) == '').sum():,}"
    facts |= {f"dropped: {reason}": f"{count:,}" for reason, count in data.dropped.items()}
    return display.table(pd.DataFrame(facts.items(), columns=["", chapter.dataset.name]))


def splits(chapter: Chapter) -> HTML:
    rows = []
    for protocol, (validation, test) in chapter.experiment.splits.items():
        counted, apart = returning(test)
        sizes = {
            "training ratings": len(validation.training),
            "validation ratings": len(validation.held_out),
            "test ratings": len(counted),
            "their users": np.count_nonzero(counted.user_counts),
            "test ratings of new users, set apart": len(apart),
        }
        rows.append({"protocol": protocol} | {name: f"{size:,}" for name, size in sizes.items()})
    return display.table(pd.DataFrame(rows))


def limits(chapter: Chapter) -> HTML:
    experiment = chapter.experiment
    facts = [f"as-published, cold and the sweep of noise have {chapter.budget.side_repeats} repeats."]
    if "strict" in experiment.protocols:
        facts.append(f"Under strict, a rating of {chapter.relevant_from:g} or more is relevant.")
    if cold := experiment.cold:
        users, items = np.count_nonzero(cold.new_users.user_counts), np.count_nonzero(cold.new_items.item_counts)
        facts.append(f"cold tests {users:,} users and {items:,} items, each with up to {max(cold.revealed)} revealed.")
    facts += [
        f"{protocol} is not run, because the data lacks {need}."
        for protocol, need in PROTOCOL_NEEDS.items()
        if protocol not in experiment.protocols
    ]
    if len(chapter.used.items) > MAX_DENSE_ITEMS:
        facts.append(f"ease and recommended rank only the {MAX_DENSE_ITEMS:,} most rated items, and put the rest last.")
    return display.prose(" ".join(facts))


def scores(chapter: Chapter, protocol: str, slice_name: str = "") -> HTML:
    metrics = ["rmse", "recall@50", "recall@300"]
    rows = chapter.results.select(
        protocol=[protocol], recipe=["tuned"], slice=[slice_name], metric=metrics, model=list(ROLES)
    )
    if rows.empty:
        return display.prose("This data has no such ratings.")
    return display.table(display.figures(rows, "metric").reindex(columns=["model", *metrics]))


def readings(chapter: Chapter) -> HTML:
    """What came of the two gaps that matter most."""
    run = Run("paper", "tuned", "dae")
    rated_only, every_cell = (
        chapter.results.estimate(run._replace(setting=name), "rmse").mean for name in ("", "unrated=1")
    )
    settings = chapter.results.settings[for_task(run, "ranking")]
    sentences = [
        f"Tuned dae has an RMSE of {rated_only:.3f} with a loss over the rated cells, "
        f"and {every_cell:.3f} with one over all.",
        f"For ranking, validation data gave unrated cells a weight of {settings['unrated']:.2f}, "
        f"and chose lists by {settings['ranking']}.",
    ]
    trials = chapter.results.tuning[for_task(run, "ranking")].trials
    rules = trials["settings"].map(lambda settings: settings.get("ranking", "distance"))
    best = trials.groupby(rules)["validation"].max()
    sentences.append(
        "Its best recall@50 on validation data: "
        + ", ".join(f"{figure:.3f} by {rule}" for rule, figure in best.items())
        + "."
    )
    capped = [
        f"{run.model} ({run.setting.removeprefix('task=')})"
        for run, tuned in chapter.results.tuning.items()
        if run.protocol == "paper" and tuned.best["iterations"] == ITERATIONS[-1]
    ]
    return display.prose(
        " ".join(sentences),
        f"At their best in the last iteration, and so likely to gain from more: {', '.join(capped) or 'none'}.",
    )


def ablations(chapter: Chapter) -> HTML:
    names = [name for name in models_for("rating", "tuned", chapter.experiment.has_side) if ROLES[name] == "ablation"]
    return report.ablations(chapter.results, "dae", names, "rmse", chapter.experiment.protocols)


def rating_against_ranking(chapter: Chapter) -> HTML:
    results, name = chapter.results, _best(chapter, "paper", "rating", with_recommended=True)
    by_rating, popularity = Run("paper", "tuned", name, BY_RATING), Run("paper", "tuned", "popularity")
    difference = results.difference(by_rating, popularity, "recall@50")
    recall, listed = (
        [results.estimate(run, metric).mean for run in (by_rating, popularity)]
        for metric in ("recall@50", "popularity@50")
    )
    training, test = chapter.experiment.splits["paper"].test
    return display.prose(
        f"The best RMSE is that of {name}. Its highest predicted ratings have a recall@50 of {recall[0]:.3f}, which is "
        f"{report.standing(difference)} popularity's {recall[1]:.3f}: a difference of {report.gap(difference)}. The "
        f"typical item in its top 50 has {listed[0]:,.0f} training ratings, against {listed[1]:,.0f} in popularity's, "
        f"and {np.median(training.item_counts[test.item]):,.0f} among the test ratings."
    )


def shared_genres(chapter: Chapter) -> HTML:
    genres = chapter.genres.map(lambda names: set(names) - {""}).to_numpy()
    maps = {name: rows for name, rows in chapter.code_maps.items() if len(rows)}
    if not maps or not any(genres):
        return display.prose("The items have no genres or category column, or are too few to map.")
    shares = []
    for name, rows in maps.items():
        pairs = rows.explode("nearest")[["item", "nearest"]].to_numpy(int)
        shares.append(f"{np.mean([bool(genres[i] & genres[j]) for i, j in pairs]):.1%} for {name}")
    items = rows["item"].tolist()
    chance = np.mean([bool(genres[i] & genres[j]) for i in items for j in items if i < j])
    return display.prose(
        f"Of an item's {NEAREST} nearest codes, the share with a genre in common is {' and '.join(shares)}. "
        f"For any two of these items it is {chance:.1%}."
    )


def example(chapter: Chapter) -> HTML:
    experiment, items = chapter.experiment, chapter.used.items
    training, test = experiment.splits["paper"].test
    judged = np.flatnonzero(training.user_counts * test.user_counts)
    user = int(generator(experiment.seed, "example").choice(judged))
    titles = items.get("title", items["item_id"])
    titles = titles.where(titles != "", items["item_id"]).str[:60]
    own, wanted = training[training.user == user], set(test.item[test.user == user])
    columns = {}
    for label, (recipe, name, task) in EXAMPLES.items():
        listed = experiment.once(top_items, Run("paper", recipe, name), task, user)["item"]
        columns[label] = [
            f"{'✓ ' * (item in wanted)}{titles[item]} · {training.item_counts[item]:,}" for item in listed
        ]
    favourites = "; ".join(titles[own.item[np.argsort(-own.rating, kind="stable")[:4]]])
    about = display.prose(
        f"This user has {len(own):,} training ratings and {len(wanted):,} test ratings. They like: {favourites}."
    )
    return HTML(about.data + display.table(pd.DataFrame(columns)).data)


def advice(chapter: Chapter) -> HTML:
    paragraphs = []
    for protocol in chapter.experiment.splits:
        for task, metric in METRICS.items():
            paper, rival = (Run(protocol, "tuned", name) for name in ("dae", _best(chapter, protocol, task, False)))
            paragraphs.append(report.contest(chapter.results, paper, [rival], metric, task == "rating"))
    return display.prose(*paragraphs)


def costs(chapter: Chapter) -> HTML:
    results, rows = chapter.results, []
    for task, metric in METRICS.items():
        for name in models_for(task, "tuned", chapter.experiment.has_side):
            run = Run("paper", "tuned", name)
            tuned, seconds = results.tuning[for_task(run, task)], results.seconds[for_task(run, task)]
            rows.append(
                {"task": task, "model": name, "RMSE or recall@50": f"{results.estimate(run, metric).mean:.3f}"}
                | report.cost(tuned, seconds)
            )
    return display.table(pd.DataFrame(rows))


def _best(chapter: Chapter, protocol: str, task: Task, with_recommended: bool) -> str:
    rows = chapter.results.select(protocol=[protocol], recipe=["tuned"], metric=[METRICS[task]]).set_index("model")
    means = rows["mean"] if with_recommended else rows["mean"].drop("recommended")
    return str(means.idxmin() if task == "rating" else means.idxmax())
