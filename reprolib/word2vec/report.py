"""The chapter's tables, and its sentences that state a finding."""

import numpy as np
import pandas as pd
from IPython.display import HTML

from reprolib.study import display, report
from reprolib.study.claims import CONDITIONS
from reprolib.study.results import Run
from reprolib.word2vec.chapter import Chapter
from reprolib.word2vec.claims import PROTOCOL_NEEDS
from reprolib.word2vec.inspection import NEAREST, SAME_ARTIST, SHUFFLED, SHUFFLED_WITHIN
from reprolib.word2vec.jobs import OTHER_RULE, STRANGER, slices
from reprolib.word2vec.lineup import ROLES
from reprolib.word2vec.queries import artists_of

HEADLINES = ["mrr@20", "hr@20"]
EXAMPLES = 4


def banner(chapter: Chapter) -> HTML:
    subset = f"whole listeners: {report.share_used(chapter, ['users', 'plays'])}"
    return report.banner(chapter, subset, "-p data lastfm")


def data_summary(chapter: Chapter) -> HTML:
    data = chapter.dataset.content
    facts = {name: f"{count:,}" for name, count in chapter.counts(data).items()}
    facts["artists"] = f"{artists_of(data).replace('', None).nunique():,}"
    facts["plays at the moment of another, in arbitrary order"] = f"{data.plays.duplicated(['user', 'time']).sum():,}"
    for reason, count in data.dropped.items():
        where = f" ({data.bad_rows.where(reason)})" if reason in data.bad_rows.lines else ""
        facts[f"dropped: {reason}"] = f"{count:,}{where}"
    return display.table(pd.DataFrame(facts.items(), columns=["", chapter.dataset.name]))


def preprocessing(chapter: Chapter) -> HTML:
    steps = chapter.preprocessing.set_index("step")
    shown = steps.map("{:,}".format).assign(mean_length=(steps["plays"] / steps["sessions"]).map("{:.2f}".format))
    labels = {"plays_removed": "plays removed", "plays": "plays left", "mean_length": "mean length"}
    return display.table(shown.rename(columns=labels).reset_index())


def splits(chapter: Chapter) -> HTML:
    columns = {}
    for protocol, (validation, test) in chapter.experiment.splits.items():
        sizes = {
            "training sessions": len(validation.training.sessions),
            "validation sessions": validation.n_sessions,
            "test sessions": test.n_sessions,
            "test targets": len(test.targets),
            "their listeners": len(np.unique(test.prefixes.user)),
            "candidate tracks": np.count_nonzero(test.training.counts),
        }
        shares = {"targets that training never saw": test.training.counts[test.targets] == 0}
        shares["targets that the prefix holds"] = (test.prefixes.tracks == test.targets[:, None]).any(axis=1)
        shares |= {f"{name} targets": rows for name, rows in slices(test, chapter.catalogue).items()}
        columns[protocol] = {name: f"{size:,}" for name, size in sizes.items()}
        columns[protocol] |= {name: f"{rows.mean():.1%}" for name, rows in shares.items()}
    notes = [
        f"{name} is not run: the data lacks {need}." for name, need in PROTOCOL_NEEDS.items() if name not in columns
    ]
    if limit := chapter.limits.targets:
        notes.append(
            f"Where a part has more than {limit:,} targets, whole sessions are drawn at random, once for all models."
        )
    return HTML(display.table(pd.DataFrame(columns).reset_index(names="")).data + display.prose(*notes).data)


def scores(chapter: Chapter, protocol: str, recipe: str = "tuned") -> HTML:
    rows = chapter.results.select(protocol=[protocol], recipe=[recipe], metric=HEADLINES, model=list(ROLES))
    if rows.empty:
        return display.prose(f"This data does not allow {protocol}.")
    table = display.figures(rows, "metric")
    runs = [Run(protocol, recipe, name) for name in table["model"]]
    other = [chapter.results.estimate(run._replace(setting=OTHER_RULE), "mrr@20").mean for run in runs]
    table["lists the prefix"] = ["yes" if chapter.experiment.chosen(run)[1] else "no" for run in runs]
    table["mrr@20 otherwise"] = [f"{figure:.3f}" for figure in other]
    return display.table(table)


def settings(chapter: Chapter) -> HTML:
    rows = []
    for condition in (under for under in CONDITIONS if under[0] in chapter.experiment.splits):
        chosen = chapter.results.settings[Run(*condition, "word2vec")]
        cells = {name.replace("_", " "): f"{value:.3g}" for name, value in chosen.items() if name != "replays"}
        rows.append({"word2vec under": ", ".join(condition)} | cells)
    return display.table(pd.DataFrame(rows))


def ablations(chapter: Chapter) -> HTML:
    names = [name for name, role in ROLES.items() if role == "ablation"]
    return report.ablations(chapter.results, "word2vec", names, "mrr@20", chapter.experiment.splits)


def closeness(chapter: Chapter) -> HTML:
    run = Run("paper", "tuned", "word2vec")
    if not chapter.results.has(run, SAME_ARTIST):
        return display.prose("The data has no artist with several tracks.")
    true, shuffled, within = (
        chapter.results.estimate(run._replace(setting=setting), SAME_ARTIST).mean
        for setting in ("", SHUFFLED, SHUFFLED_WITHIN)
    )
    return display.prose(
        f"Of a track's {NEAREST} nearest neighbours, {true:.1%} are by its artist. With the artists shuffled it is "
        f"{shuffled:.1%}, and with them shuffled only among the tracks of one listener, {within:.1%}."
    )


def neighbours(chapter: Chapter) -> HTML:
    items, artists = chapter.used.items, artists_of(chapter.used)
    titles = items.get("title", items["item_id"]).replace("", None).fillna(items["item_id"])
    names = titles.str[:50] + (" · " + artists.str[:30]).where(artists != "", "")
    shown = chapter.portrait.drop_duplicates("artist").head(EXAMPLES)
    return display.table(
        pd.DataFrame([names[row].tolist() for row in shown["nearest"]], names[shown["track"]].tolist()).T
    )


def advice(chapter: Chapter) -> HTML:
    results, paragraphs = chapter.results, []
    for protocol in chapter.experiment.splits:
        paper = Run(protocol, "tuned", "word2vec")
        # A rival may use either rule for the prefix, since its own was chosen for MRR alone.
        rivals = [Run(*paper[:2], name, rule) for name in ROLES if name != "recommended" for rule in ("", OTHER_RULE)]
        sentences = [report.contest(results, paper, rivals, metric) for metric in HEADLINES]
        stranger = results.estimate(Run(protocol, "tuned", "recommended", STRANGER), "mrr@20").mean
        sentences.append(f"Not told who is listening, recommended has an mrr@20 of {stranger:.3f}.")
        paragraphs.append(" ".join(sentences))
    return display.prose(*paragraphs)


def costs(chapter: Chapter) -> HTML:
    return report.costs(chapter.results, [Run("paper", "tuned", name) for name in ROLES], "mrr@20", "mrr@20")
