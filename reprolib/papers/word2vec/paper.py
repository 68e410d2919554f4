"""The declaration of the paper on Word2Vec."""

from reprolib.papers.word2vec import claims, experiments
from reprolib.papers.word2vec.inspection import closeness
from reprolib.papers.word2vec.model import Cbow, SkipGram
from reprolib.study.paper import Entry, Paper, Recipe
from reprolib.tasks.sessions import baselines
from reprolib.tasks.sessions.recommended import Reranker
from reprolib.tasks.sessions.task import LISTENERS, SessionsTask


def recipe(entry: Entry, task: SessionsTask) -> Recipe:
    """The paper gives no learning rate, so validation data chooses between two."""
    return Recipe({}, list(experiments.STARTS.values()) if entry.model is Cbow else ())


WORD2VEC = Entry("word2vec", Cbow, "paper", probe=closeness)
PAPER = Paper(
    "word2vec",
    "Word2Vec",
    SessionsTask,
    entries=(
        WORD2VEC,
        WORD2VEC.ablation("word2vec-unsplit", corpus="histories", probe=closeness, needs={LISTENERS}),
        # The best window changes with the boundaries, so it would be unfair to hand this one the full model's.
        WORD2VEC.ablation("word2vec-joined", corpus="joined", probe=closeness, needs={LISTENERS}).searched(),
        Entry("session-pop", baselines.SessionPop, "baseline"),
        Entry("item-knn", baselines.ItemKnn, "baseline"),
        Entry("bpr", baselines.Bpr, "baseline"),
        Entry("popularity", baselines.Popularity),
        Entry("sequential-rules", baselines.SequentialRules),
        Entry("session-knn", baselines.SessionKnn),
        Entry("skipgram", SkipGram, probe=closeness),
        Entry("recommended", Reranker, "recommended"),
    ),
    claims=claims.CLAIMS,
    recipe=recipe,
    experiments=(experiments.sweeps,),
    tables={"preprocessing": experiments.preprocessing, "convergence": experiments.convergence},
    gather=claims.gather,
    seconds_per_row=0.003,
    value_format="{:,g}",
)
