"""The chapter's models by name."""

from typing import NamedTuple

from reprolib.word2vec import baselines, model
from reprolib.word2vec.base import Model
from reprolib.word2vec.recommended import Reranker


class Entry(NamedTuple):
    role: str  # paper, baseline (the paper's), ablation, ours or recommended
    model: type[Model]


MODELS = {
    "word2vec": Entry("paper", model.Cbow),
    "word2vec-unsplit": Entry("ablation", model.Unsplit),
    "word2vec-joined": Entry("ablation", model.Joined),
    "session-pop": Entry("baseline", baselines.SessionPop),
    "item-knn": Entry("baseline", baselines.ItemKnn),
    "bpr": Entry("baseline", baselines.Bpr),
    "popularity": Entry("ours", baselines.Popularity),
    "sequential-rules": Entry("ours", baselines.SequentialRules),
    "session-knn": Entry("ours", baselines.SessionKnn),
    "skipgram": Entry("ours", model.SkipGram),
    "recommended": Entry("recommended", Reranker),
}
ROLES = {name: entry.role for name, entry in MODELS.items()}


def models_for(recipe: str) -> list[str]:
    """Only the paper's own models have a published recipe."""
    return [name for name, role in ROLES.items() if recipe == "tuned" or role in ("paper", "baseline", "ablation")]
