"""The peers' side of each benchmark. Each imports its own library, so that its peak memory has no other."""

import sys
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from common import DEEPFM_EPOCHS, LISTED, NEIGHBOURS, RATE, SIZE, SPREAD, WIDTH, serve, timed


def deepfm(batch: int, folder: Path) -> tuple[float, float]:
    # On import it would ask the network for its newest version.
    sys.modules["deepctr_torch.utils"] = SimpleNamespace(check_version=lambda version: None)
    import torch
    from deepctr_torch.inputs import SparseFeat
    from deepctr_torch.models import DeepFM
    from sklearn.metrics import roc_auc_score

    torch.set_flush_denormal(True)  # as ours does
    arrays = dict(np.load(folder / "arrays.npz"))
    codes, count = np.vstack([arrays["train_codes"], arrays["test_codes"]]), len(arrays["train_codes"])
    fields = {f"field{n}": np.unique(column, return_inverse=True)[1] for n, column in enumerate(codes.T)}
    columns = [SparseFeat(name, values.max() + 1, SIZE) for name, values in fields.items()]
    model = DeepFM(columns, columns, dnn_hidden_units=(WIDTH, WIDTH), l2_reg_linear=0, l2_reg_embedding=0, seed=0)
    for table in model.embedding_dict.values():  # start as ours does, so that equal steps give equal quality
        torch.nn.init.uniform_(table.weight, -SPREAD, SPREAD)
    for layer in model.dnn.linears:
        layer.reset_parameters()
    model.compile(torch.optim.Adam(model.parameters(), RATE), "binary_crossentropy")
    training, test = ({name: values[rows] for name, values in fields.items()} for rows in np.s_[:count, count:])
    epochs = DEEPFM_EPOCHS[batch]
    _, seconds = timed(lambda: model.fit(training, arrays["train_adopted"], batch, epochs, verbose=0))
    return epochs * count / seconds, roc_auc_score(arrays["test_adopted"], model.predict(test))


def ranking(folder: Path) -> tuple[float, float]:
    from implicit.cpu.als import AlternatingLeastSquares
    from implicit.evaluation import ranking_metrics_at_k
    from scipy import sparse

    arrays, model = dict(np.load(folder / "arrays.npz")), AlternatingLeastSquares(num_threads=1)
    model.user_factors, model.item_factors = arrays["user_factors"], arrays["item_factors"]
    shape = len(model.user_factors), len(model.item_factors)
    training, test = (
        sparse.csr_matrix((arrays[f"{part}_rating"], (arrays[f"{part}_user"], arrays[f"{part}_item"])), shape)
        for part in ("train", "test")
    )
    found, seconds = timed(lambda: ranking_metrics_at_k(model, training, test, LISTED, show_progress=False))
    return seconds, found["precision"]


def item_knn(folder: Path) -> tuple[float, float]:
    import pandas as pd
    from lenskit import batch
    from lenskit.data import ItemListCollection, from_interactions_df
    from lenskit.knn import ItemKNNScorer
    from lenskit.pipeline import predict_pipeline

    arrays, names = np.load(folder / "arrays.npz"), {"user_id": "user", "item_id": "item", "rating": "rating"}
    training, test = (
        pd.DataFrame({name: arrays[f"{part}_{array}"] for name, array in names.items()}) for part in ("train", "test")
    )
    data, asked = from_interactions_df(training), ItemListCollection.from_df(test, "user_id")
    pipeline = predict_pipeline(ItemKNNScorer(max_nbrs=NEIGHBOURS), fallback=True)

    def work() -> ItemListCollection:
        pipeline.train(data)
        return batch.predict(pipeline, asked, n_jobs=1)

    lists, seconds = timed(work)
    both = test.merge(lists.to_df()[["user_id", "item_id", "score"]], how="left")
    return seconds, np.sqrt(np.mean((both["score"].clip(1, 5) - both["rating"]).to_numpy() ** 2))


if __name__ == "__main__":
    serve(
        {f"deepfm-{batch}": partial(deepfm, batch) for batch in DEEPFM_EPOCHS}
        | {"ranking": ranking, "item-knn": item_knn}
    )
