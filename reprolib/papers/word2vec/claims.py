"""The paper's six claims."""

import numpy as np
import pandas as pd

from reprolib.papers.word2vec.experiments import BEST_SIZE
from reprolib.papers.word2vec.inspection import SAME_ARTIST, SHARED_TAGS, SHUFFLED, SHUFFLED_TAGS
from reprolib.study import across
from reprolib.study.claims import DATA, Arm, Claim, Comparison, Condition
from reprolib.tasks.sessions.evaluation import CUTOFFS
from reprolib.tasks.sessions.task import ARTISTS, LISTENERS, PAPER_STEPS, TAGS, WHOLE_FILE, SessionsTask

BASELINES = ("session-pop", "item-knn", "bpr")
PAPER_COUNTS, MARGIN = {"sessions": 849_302, "sessions a user": 864.9, "mean length": 12.3}, 0.05


def _swept(first: str, second: str) -> Comparison:
    return Comparison(f"f1@5 at {first} over {second}", "f1@5", Arm("word2vec", first), Arm("word2vec", second))


def _over_shuffled(metric: str, what: str, setting: str, needs: str) -> Comparison:
    arms = Arm("word2vec"), Arm("word2vec", setting)
    return Comparison(f"{metric} over shuffled {what}", metric, *arms, needs=frozenset({needs}), part=what)


def _counted(name: str) -> Comparison:
    """Part of the file is a sample of listeners, which speaks of the mean length alone."""
    paper, is_total = PAPER_COUNTS[name], name != "mean length"
    details = {"part": "totals", "requires": frozenset({WHOLE_FILE})} if is_total else {"part": name}
    return Comparison(name, name, Arm(DATA), paper, -MARGIN * paper, MARGIN * paper, paper, same_data=True, **details)


def counts(task: SessionsTask) -> pd.DataFrame:
    """What preprocessing leaves of each listener. Weighted means over the listeners give the paper's three figures."""
    sessions, ids = task.sessions, task.dataset.content.users["user_id"]
    number, plays = (np.bincount(user, minlength=len(ids)) for user in (sessions.user[sessions.starts], sessions.user))
    figures = {
        "sessions": (number * len(ids), 1),
        "sessions a user": (number, 1),
        "mean length": (plays / number.clip(1), number),
    }
    return pd.concat(
        pd.DataFrame({"metric": name, "unit": ids, "value": value, "weight": weight})
        for name, (value, weight) in figures.items()
    )


COUNTS = Claim(
    "W1",
    "Preprocessing leaves 849,302 sessions, 864.9 a user, of 12.3 tracks on average",
    tuple(map(_counted, PAPER_COUNTS)),
    needs=frozenset({PAPER_STEPS}),
    of_data=True,
    measure=counts,
)
CLAIMS = (
    COUNTS,
    Claim(
        "W2",
        "A middle window is best: 6 beats both 2 and 10",
        (_swept("window=6", "window=2"), _swept("window=6", "window=10")),
        our_reading=True,
    ),
    Claim(
        "W3",
        "F1 rises up to about 150 dimensions and falls at the largest",
        (_swept("dimensions=150", "dimensions=50"), _swept(BEST_SIZE, "dimensions=300")),
        our_reading=True,
    ),
    Claim(
        "W4",
        "Similar tracks lie close together",
        (
            _over_shuffled(SAME_ARTIST, "artists", SHUFFLED, ARTISTS),
            _over_shuffled(SHARED_TAGS, "tags", SHUFFLED_TAGS, TAGS),
        ),
        our_reading=True,
    ),
    Claim(
        "W5",
        "It beats Session-pop, item CF and BPR-MF in MRR at every K",
        tuple(
            Comparison(f"mrr@{k} over {name}", f"mrr@{k}", Arm("word2vec"), Arm(name))
            for name in BASELINES
            for k in CUTOFFS
        ),
    ),
    Claim(
        "W6",
        "Cutting histories into sessions improves recommendations",
        (
            Comparison("mrr@20 over word2vec-joined", "mrr@20", Arm("word2vec"), Arm("word2vec-joined")),
            # This one also learns from the plays that preprocessing drops.
            Comparison(
                "mrr@20 over word2vec-unsplit", "mrr@20", Arm("word2vec"), Arm("word2vec-unsplit"), decides=False
            ),
        ),
        needs=frozenset({LISTENERS}),
        our_reading=True,
    ),
)


def gather(claim: Claim, under: Condition, runs: across.Runs) -> across.Evidence:
    """Last.fm-1K decides, whole if it was run and else the most of it, and so do the radio playlists."""
    of_lastfm = [name for name, run in runs.items() if run.manifest["evidence"] != "stand-in"]
    largest = sorted(
        of_lastfm, key=lambda name: [runs[name].manifest["data"][part]["plays"] for part in ("read", "used")]
    )
    deciding = {name: run for name, run in runs.items() if name not in largest[:-1]}
    return across.from_each(claim, under, deciding, "There is no standard or full run on Last.fm-1K that tests it.")
