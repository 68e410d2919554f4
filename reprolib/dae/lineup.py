"""The chapter's models by name."""

from typing import Literal, NamedTuple

from reprolib.dae import factorisation, method, neighbours, rankers, single
from reprolib.dae.base import Model
from reprolib.dae.blend import Blend
from reprolib.dae.reranker import Reranker

Task = Literal["rating", "ranking"]
TASKS: tuple[Task, ...] = ("rating", "ranking")


class Entry(NamedTuple):
    role: str  # paper, baseline (the paper's), ablation, ours or recommended
    rating: type[Model] | None
    ranking: type[Model] | None = None  # tuned apart, for recall


MODELS = {
    "dae": Entry("paper", method.Dae, method.DaeRanker),
    "dae-no-noise": Entry("ablation", method.NoNoise),
    "dae-no-side": Entry("ablation", method.NoSide),
    "dae-no-finetune": Entry("ablation", method.NoFineTuning),
    "dae-user-only": Entry("ablation", method.UserOnly),
    "dae-item-only": Entry("ablation", method.ItemOnly),
    "user-knn": Entry("baseline", neighbours.UserKnn, neighbours.UserKnnRanker),
    "item-knn": Entry("baseline", neighbours.ItemKnn, neighbours.ItemKnnRanker),
    "svd": Entry("baseline", factorisation.Svd, factorisation.SvdRanker),
    "ae": Entry("baseline", single.Ae, single.AeRanker),
    "bias": Entry("ours", neighbours.Bias),
    "autorec": Entry("ours", single.Autorec),
    "popularity": Entry("ours", None, rankers.Popularity),
    "ease": Entry("ours", None, rankers.Ease),
    "ials": Entry("ours", None, rankers.Ials),
    "recommended": Entry("recommended", Blend, Reranker),
}
ROLES = {name: entry.role for name, entry in MODELS.items()}


def models_for(task: Task, recipe: str, has_side: bool) -> list[str]:
    """Only the paper's own models have a published recipe."""
    names = [name for name, entry in MODELS.items() if getattr(entry, task) and (has_side or name != "dae-no-side")]
    return [name for name in names if recipe == "tuned" or ROLES[name] in ("paper", "baseline", "ablation")]
