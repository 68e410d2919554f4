"""Our side of each benchmark: the code that the chapters run."""

from functools import partial
from pathlib import Path

import numpy as np
import torch
from common import DEEPFM_EPOCHS, LISTED, NEIGHBOURS, RATE, REPEATS, SIZE, SPREAD, WIDTH, serve, timed
from sklearn.metrics import roc_auc_score, root_mean_squared_error

from reprolib.data.adoptions import from_ratings
from reprolib.data.movielens import read_ratings
from reprolib.papers.health.model import Health
from reprolib.tasks.adoptions.ctr import DeepFm
from reprolib.tasks.adoptions.networks import Batch, Neural
from reprolib.tasks.adoptions.splits import Shuffled
from reprolib.tasks.adoptions.stages import Stage
from reprolib.tasks.ratings import splits
from reprolib.tasks.ratings.evaluation import recall_units
from reprolib.tasks.ratings.knn import ItemKnn
from reprolib.tasks.ratings.rankers import Ials
from reprolib.tasks.ratings.side_features import Side

GPU = "cuda"


def rating_stage(folder: Path) -> tuple[Side, splits.Stage]:
    data = read_ratings(next(folder.glob("data*")))
    side = Side(np.zeros((len(data.users), 0)), np.zeros((len(data.items), 0)))
    return side, splits.random_split(splits.all_ratings(data), 0).test


def adoption_stage(folder: Path) -> Stage:
    stage = Shuffled(from_ratings(read_ratings(next(folder.glob("data*")))), None, None, 0).stage("test")
    assert stage is not None
    return stage


def export(folder: Path) -> tuple[int, int]:
    """The same rows and factors, as plain arrays for the peers."""
    (side, ratings), adoptions = rating_stage(folder), adoption_stage(folder)
    als = Ials(side).fit(ratings.training, 1).als
    arrays = {"user_factors": als.user_factors, "item_factors": als.item_factors}
    for name, rated, rows in zip(
        ("train", "test"), ratings, (adoptions.training.examples, adoptions.held), strict=True
    ):
        arrays |= {f"{name}_{column}": getattr(rated, column) for column in ("user", "item", "rating")}
        arrays |= {f"{name}_codes": rows.pairs.codes, f"{name}_adopted": rows.adopted}
    np.savez(folder / "arrays.npz", **arrays)
    return len(ratings.held_out), len(adoptions.training.examples.adopted)


def deepfm(batch: int, folder: Path) -> tuple[float, float]:
    stage = adoption_stage(folder)
    settings = {"size": SIZE, "width": WIDTH, "learning_rate": RATE, "init_range": SPREAD}
    model, epochs = DeepFm(stage.fields, **settings | {"batch_size": batch}), DEEPFM_EPOCHS[batch]
    torch.optim.AdamW([torch.zeros(1)])  # torch imports much at its first optimiser; the peer's is made untimed too
    _, seconds = timed(lambda: model.fit(stage.training, epochs))
    return epochs * len(stage.training.examples.adopted) / seconds, _auc([model], stage)


def ranking(folder: Path) -> tuple[float, float]:
    (side, stage), arrays = rating_stage(folder), np.load(folder / "arrays.npz")
    model = Ials(side)
    model.start(stage.training)
    model.als.user_factors, model.als.item_factors = arrays["user_factors"], arrays["item_factors"]
    units, seconds = timed(lambda: recall_units(model.rank, stage))
    recalls = units[units["metric"] == f"recall@{LISTED}"]
    relevant = stage.held_out.user_counts[recalls["unit"]]
    return seconds, (recalls["value"] * relevant).sum() / np.minimum(relevant, LISTED).sum()  # implicit's precision


def item_knn(folder: Path) -> tuple[float, float]:
    side, (training, test) = rating_stage(folder)
    model = ItemKnn(side, neighbours=NEIGHBOURS)
    predicted, seconds = timed(lambda: model.fit(training, 1).score(test.user, test.item))
    return seconds, root_mean_squared_error(test.rating, predicted.clip(1, 5))


def gpu_repeats(is_stacked: bool, folder: Path) -> tuple[float, float]:
    stage, epochs = adoption_stage(folder), DEEPFM_EPOCHS[32]
    models = [Health(stage.fields, seed=seed, device=GPU) for seed in range(REPEATS)]

    def one_by_one() -> None:
        rows = torch.utils.data.TensorDataset(*(column.cpu() for column in models[0].rows(stage.training)))
        for model in models:
            model.start(stage.training)
            optimiser = torch.optim.Adam(model.network.parameters(), model.settings.learning_rate)
            for _ in range(epochs):
                for columns in torch.utils.data.DataLoader(rows, model.settings.batch_size, shuffle=True):
                    optimiser.zero_grad()
                    model.network.loss(Batch(*(column.to(GPU) for column in columns))).sum().backward()
                    optimiser.step()
            model.network.eval()

    Health(stage.fields, device=GPU, batch_size=1024).fit(stage.training, 1)  # starts CUDA
    work = partial(Health.fit_together, models, stage.training, epochs) if is_stacked else one_by_one
    _, seconds = timed(lambda: (work(), torch.get_device_module(GPU).synchronize()))
    return seconds, _auc(models, stage)


def _auc(models: list[Neural], stage: Stage) -> float:
    return np.mean([roc_auc_score(stage.held.adopted, model.score(stage.held.pairs).adoption) for model in models])


if __name__ == "__main__":
    serve(
        {f"deepfm-{batch}": partial(deepfm, batch) for batch in DEEPFM_EPOCHS}
        | {"export": export, "ranking": ranking, "item-knn": item_knn}
        | {"gpu-repeats": partial(gpu_repeats, True), "eager-repeats": partial(gpu_repeats, False)}
    )
