"""The declaration of the CPRFA paper."""

from reprolib.papers.cprfa import baselines, claims, experiments
from reprolib.papers.cprfa.model import Cprfa
from reprolib.study.paper import Entry, Paper, Recipe
from reprolib.tasks.links import baselines as simple
from reprolib.tasks.links.products import BOTH, ORDERS
from reprolib.tasks.links.recommended import Recommended
from reprolib.tasks.links.task import LinksTask

# §3.4's grid as (rate, deviation). The points that work most often come first: smaller profiles try only the first few.
LIKELY = [(5e-3, 0.1), (1e-5, 0.01), (1e-3, 0.1), (1e-2, 0.1), (5e-4, 0.1), (1e-4, 0.1)]
LIKELY += [(rate, 0.01) for rate in (1e-2, 5e-3, 1e-3, 5e-4, 1e-4, 5e-5)]
RATES = (0.1, 0.05, 0.01, 5e-3, 1e-3, 5e-4, 1e-4, 5e-5, 1e-5, 5e-6, 1e-6)
GRID = list(dict.fromkeys(LIKELY + [(rate, deviation) for rate in RATES for deviation in (0.1, 0.01, 0.001)]))
# On wide features a distance diverges at nearly all of the likely points; these are then tried as well.
CAUTIOUS = [(rate, deviation) for deviation in (0.001, 0.01) for rate in (5e-6, 1e-6, 1e-5, 5e-5)]
# The epochs that as-published trains for, and those in which it tries each point of the grid.
LIMITS = {
    "quick": {"published_epochs": 3, "probe_epochs": 1},
    "standard": {"published_epochs": experiments.PAPER_EPOCHS, "probe_epochs": 4},
    "full": {"published_epochs": experiments.PAPER_EPOCHS, "probe_epochs": experiments.PAPER_EPOCHS},
}


def recipe(entry: Entry, task: LinksTask) -> Recipe:
    """Plain SGD at the grid's best point, and a link wherever P is above 0.5."""
    grid, fallback = (
        [{"learning_rate": rate, "init_std": deviation} for rate, deviation in points[: task.budget.trials]]
        for points in (GRID, CAUTIOUS)
    )
    epochs, grid_epochs = LIMITS[task.profile].values()
    return Recipe({"epochs": epochs, "threshold": 0.0}, grid, grid_epochs, fallback)


CPRFA, IMAGES_ALONE = Entry("cprfa", Cprfa, "paper"), {"text": False, "quality": False}
PAPER = Paper(
    "cprfa",
    "CPRFA",
    LinksTask,
    entries=(
        CPRFA,
        CPRFA.ablation("cprfa-mt", attention=False),
        # With one modality these would repeat another model, or have nothing to read.
        CPRFA.ablation("cprfa-ta", image=False, needs=BOTH),
        CPRFA.ablation("cprfa-ma", text=False, needs=BOTH),
        CPRFA.ablation("cprfa-no-quality", quality=False, needs={"ratings"}),
        Entry("wnn", baselines.Wnn, "baseline"),
        Entry("lmt", baselines.Lmt, "baseline"),
        Entry("monomer", baselines.Monomer, "baseline"),
        Entry("bilstm", baselines.Bilstm, "baseline"),
        Entry("encore", baselines.Encore, "baseline"),
        Entry("wnn-image", baselines.Wnn, "baseline", BOTH, overrides=IMAGES_ALONE),
        Entry("lmt-image", baselines.Lmt, "baseline", BOTH, overrides=IMAGES_ALONE),
        Entry("monomer-image", baselines.Monomer, "baseline", BOTH, overrides=IMAGES_ALONE),
        Entry("random", simple.Random),
        Entry("popularity", simple.Popularity),
        Entry("co-occurrence", simple.CoOccurrence, needs={ORDERS}),
        Entry("tfidf", simple.Tfidf, needs={"text"}),
        Entry("category-pair", simple.CategoryPair, needs={"categories"}),
        Entry("adamic-adar", simple.AdamicAdar),
        Entry("bilstm-learned", baselines.LearnedBilstm, needs={"text"}),
        Entry("recommended", Recommended, "recommended"),
    ),
    claims=claims.CLAIMS,
    recipe=recipe,
    limits=LIMITS,
    experiments=(experiments.convergence, experiments.thinning),
    tables={"examples": experiments.examples, "attention": experiments.attention},
    gather=claims.gather,
    seconds_per_row=0.03,
)
