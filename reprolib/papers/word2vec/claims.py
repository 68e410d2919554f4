"""The paper's six claims."""

from collections.abc import Mapping

import pandas as pd

from reprolib.papers.word2vec.experiments import BEST_SIZE
from reprolib.papers.word2vec.inspection import SAME_ARTIST, SHUFFLED
from reprolib.study import across
from reprolib.study.claims import Arm, Claim, Comparison, Finding
from reprolib.study.intervals import Estimate, estimate
from reprolib.study.results import Results
from reprolib.tasks.sessions.evaluation import CUTOFFS
from reprolib.tasks.sessions.sessions import Sessions
from reprolib.tasks.sessions.task import ARTISTS, PAPER_STEPS

BASELINES = ("session-pop", "item-knn", "bpr")
PAPER_COUNTS, MARGIN = {"sessions": 849_302, "sessions a user": 864.9, "mean length": 12.3}, 0.05


def _swept(first: str, second: str) -> Comparison:
    return Comparison(f"f1@5 at {first} over {second}", "f1@5", Arm("word2vec", first), Arm("word2vec", second))


COUNTS = Claim(
    "W1",
    "Preprocessing leaves 849,302 sessions, 864.9 a user, of 12.3 tracks on average",
    needs=frozenset({PAPER_STEPS}),
    of_data=True,
    measure=lambda task: count_findings(
        task.sessions, len(task.dataset.content.users), task.dataset.evidence == "original"
    ),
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
        "Tracks by one artist lie close together",
        (Comparison(f"{SAME_ARTIST} over shuffled artists", SAME_ARTIST, Arm("word2vec"), Arm("word2vec", SHUFFLED)),),
        needs=frozenset({ARTISTS}),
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
        (Comparison("mrr@20 over word2vec-unsplit", "mrr@20", Arm("word2vec"), Arm("word2vec-unsplit")),),
        our_reading=True,
    ),
)


def count_findings(sessions: Sessions, n_users: int, is_whole_file: bool) -> list[Finding]:
    """The whole file is counted exactly. Part of it is a sample of listeners, which speaks of the mean length alone."""

    def finding(name: str, ours: Estimate) -> Finding:
        paper = PAPER_COUNTS[name]
        return Finding("W1", name, ours._replace(mean=ours.mean - paper), -MARGIN * paper, MARGIN * paper, paper, paper)

    if is_whole_file:
        counts = (len(sessions), len(sessions) / n_users, sessions.lengths.mean())
        return [finding(name, Estimate(count, 0, 1, 0, 1)) for name, count in zip(PAPER_COUNTS, counts, strict=True)]
    listeners = pd.DataFrame({"unit": sessions.user[sessions.starts], "value": sessions.lengths, "weight": 1})
    # Counting has no seed, so any two repeats agree.
    length = finding("mean length", estimate([listeners] * 2))
    missing = "The totals need the whole Last.fm-1K file."
    return [length, *(Finding("W1", name, missing=missing) for name in ("sessions", "sessions a user", "all"))]


def judge_runs(runs: Mapping[str, Results]) -> pd.DataFrame:
    """One data set decides every claim: the whole of Last.fm-1K if it was run, or else the most of it."""
    if not (counted := across.counted(runs)):
        return across.judge_runs(
            CLAIMS, {}, lambda *_: False, lambda _: "There is no standard or full run on Last.fm-1K."
        )
    largest = max(counted.values(), key=lambda run: [run.manifest["data"][part]["plays"] for part in ("read", "used")])
    overall = largest.table("claims").query("comparison == 'all'")
    return pd.concat([overall.assign(comparison=overall["dataset"]), overall]).sort_index(kind="stable")
