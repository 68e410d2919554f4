"""From a catalogue to its frozen features."""

import numpy as np

from reprolib.data import amazon
from reprolib.data.catalogue import Catalogue
from reprolib.errors import InputError
from reprolib.nn import encoders
from reprolib.tasks.links.parameters import Limits, LinkParameters
from reprolib.tasks.links.products import Products, quality


def encode(catalogue: Catalogue, parameters: LinkParameters, limits: Limits) -> Products:
    """Frozen features for each modality that the catalogue has."""
    ids, texts, device = catalogue.items["item_id"].tolist(), catalogue.items["text"].tolist(), parameters.torch_device
    features, tokens, embeddings = {}, None, None
    if catalogue.image_features:
        features["image"] = amazon.read_image_features(catalogue.image_features, ids)
        if np.isnan(features["image"][:, 0]).all():
            raise InputError(f"{catalogue.image_features.name} has features for none of the catalogue's products.")
    elif rows := [row for row, item in enumerate(ids) if item in catalogue.photos]:
        vectors = encoders.encode_photos([catalogue.photos[ids[row]] for row in rows], parameters.image_encoder, device)
        features["image"] = np.full((len(ids), vectors.shape[1]), np.nan, dtype=np.float32)
        features["image"][rows] = vectors
    if any(texts):
        features["text"] = encoders.encode_texts(texts, parameters.text_encoder, limits.tokens, device)
        tokens = encoders.token_ids(texts, parameters.text_encoder, limits.lstm_tokens)
        embeddings = encoders.token_vectors(texts, parameters.text_encoder, limits.lstm_tokens)
    if not (features or catalogue.has_orders):
        raise InputError("No product has any text or image, so there is nothing for the models to read.")
    theta = rated = None
    if catalogue.ratings is not None and not catalogue.ratings.empty:
        theta, rated = quality(catalogue.ratings, len(ids), float(parameters.good_rating))
    return Products(catalogue.items, features, tokens, theta, rated, embeddings)
