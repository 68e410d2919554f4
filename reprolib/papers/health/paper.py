"""The declaration of the paper on health interventions."""

from reprolib.papers.health import claims, experiments, inspection, simulations
from reprolib.papers.health.model import Health
from reprolib.study.paper import Entry, Paper, Recipe
from reprolib.tasks.adoptions import baselines, ctr
from reprolib.tasks.adoptions.recommended import Recommended
from reprolib.tasks.adoptions.task import ANY_HISTORY, AdoptionsTask

PUBLISHED_EPOCHS = {"quick": 3, "standard": 10, "full": 10}
NETWORKS = dict(zip(claims.BASELINES, (ctr.Wdl, ctr.DeepFm, ctr.Nfm, ctr.Dcn, ctr.FiBiNet), strict=True))

PAST = {ANY_HISTORY}

HEALTH = Entry("health", Health, "paper", probe=inspection.probe_layers)
PAPER = Paper(
    "health",
    "Health interventions",
    AdoptionsTask,
    entries=(
        HEALTH,
        HEALTH.ablation("health-no-efficacy", efficacy_tower=False),
        HEALTH.ablation("health-no-senet", senet=False),
        HEALTH.ablation("health-no-attention", attention=False, needs=PAST),
        HEALTH.ablation("health-no-both", senet=False, attention=False, needs=PAST),
        *(Entry(name, network, "baseline") for name, network in NETWORKS.items()),
        *(
            Entry(f"{name}-history", network, needs=PAST, overrides={"history": True})
            for name, network in NETWORKS.items()
        ),
        Entry("din", ctr.Din, needs=PAST),
        Entry("popularity", baselines.Popularity),
        Entry("item-rate", baselines.ItemRate),
        Entry("gbdt", baselines.Gbdt),
        Entry("recommended", Recommended, "recommended"),
    ),
    claims=claims.CLAIMS,
    recipe=lambda entry, task: Recipe({"epochs": PUBLISHED_EPOCHS[task.profile], "threshold": 0.0}),
    limits={profile: {"published_epochs": epochs} for profile, epochs in PUBLISHED_EPOCHS.items()},
    experiments=(experiments.sweeps, experiments.literal_reading, simulations.other_communities, simulations.trials),
    tables={"calibration": experiments.calibration},
    gather=claims.gather,
    seconds_per_row=0.025,
)
