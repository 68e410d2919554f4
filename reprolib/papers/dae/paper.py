"""The declaration of the paper on denoising autoencoders."""

from reprolib.papers.dae import baselines, claims, experiments, model
from reprolib.study.paper import Entry, Paper, Recipe
from reprolib.tasks.ratings import factorisation, knn, rankers
from reprolib.tasks.ratings.blend import Blend
from reprolib.tasks.ratings.reranker import Reranker
from reprolib.tasks.ratings.task import ANY_SIDE, REPEATS, RatingsTask


def recipe(entry: Entry, task: RatingsTask) -> Recipe:
    """One fixed setting, for all the iterations that the profile allows."""
    return Recipe({"iterations": task.epochs if entry.model.has_epochs() else 1})


DAE = Entry("dae", model.Dae, "paper")
PAPER = Paper(
    "dae",
    "Denoising autoencoders",
    RatingsTask,
    # A name that stands twice is tuned once for its ratings and once for its lists.
    entries=(
        DAE,
        Entry("dae", model.DaeRanker, "paper"),
        DAE.ablation("dae-no-noise", noise=0.0),
        DAE.ablation("dae-no-side", side_features=False, needs={ANY_SIDE}),
        DAE.ablation("dae-no-finetune", fine_tune=False),
        DAE.ablation("dae-user-only", model.UserOnly),
        DAE.ablation("dae-item-only", model.ItemOnly),
        *(Entry("user-knn", kind, "baseline") for kind in (knn.UserKnn, knn.UserKnnRanker)),
        *(Entry("item-knn", kind, "baseline") for kind in (knn.ItemKnn, knn.ItemKnnRanker)),
        *(Entry("svd", kind, "baseline") for kind in (factorisation.Svd, factorisation.SvdRanker)),
        *(Entry("ae", kind, "baseline") for kind in (baselines.Ae, baselines.AeRanker)),
        Entry("bias", knn.Bias),
        Entry("autorec", baselines.Autorec),
        Entry("popularity", rankers.Popularity),
        Entry("buy-again", rankers.BuyAgain, needs={REPEATS}),
        Entry("ease", rankers.Ease),
        Entry("ials", rankers.Ials),
        *(Entry("recommended", kind, "recommended") for kind in (Blend, Reranker)),
    ),
    claims=claims.CLAIMS,
    recipe=recipe,
    experiments=(experiments.sweep_unrated, experiments.sweep_noise),
    gather=claims.gather,
    seconds_per_row=0.001,
)
