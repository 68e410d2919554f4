import shutil

import numpy as np
import pytest
import torch
import transformers
from PIL import Image

from reprolib.errors import InputError
from reprolib.nn import encoders

TEXTS = ["wool scarf", "classic slim denim jacket", "", "wool scarf", "belt"]


def test_features_are_the_mean_over_real_tokens_whatever_the_batch(text_encoder):
    tokenizer = transformers.AutoTokenizer.from_pretrained(text_encoder)
    bert = transformers.AutoModel.from_pretrained(text_encoder)
    with torch.no_grad():
        alone = [bert(**tokenizer(text, return_tensors="pt")).last_hidden_state[0].mean(0) for text in TEXTS]
    np.testing.assert_allclose(encoders.encode_texts(TEXTS, text_encoder, 16, "cpu"), np.stack(alone), atol=1e-5)


def test_encoding_resumes_after_an_interruption_and_then_needs_no_model(text_encoder, monkeypatch):
    bert, calls = encoders._model(text_encoder, "cpu"), []

    def flaky(**batch):
        calls.append(len(batch["input_ids"]))
        if len(calls) == 2:
            raise KeyboardInterrupt
        return bert(**batch)

    monkeypatch.setattr(encoders, "BATCH_SIZE", 2)
    monkeypatch.setattr(encoders, "_model", lambda *_: flaky)
    with pytest.raises(KeyboardInterrupt):
        encoders.encode_texts(TEXTS, text_encoder, 16, "cpu")
    features = encoders.encode_texts(TEXTS, text_encoder, 16, "cpu")
    np.testing.assert_array_equal(encoders.encode_texts(TEXTS[::-1], text_encoder, 16, "cpu"), features[::-1])
    assert calls == [2, 2, 2]


def test_new_weights_in_the_same_folder_are_not_served_old_features(text_encoder, tmp_path):
    folder = str(shutil.copytree(text_encoder, tmp_path / "copy"))
    before = encoders.encode_texts(TEXTS, folder, 16, "cpu")
    torch.manual_seed(1)
    transformers.BertModel(transformers.AutoConfig.from_pretrained(folder)).save_pretrained(folder)
    assert not np.allclose(encoders.encode_texts(TEXTS, folder, 16, "cpu"), before)


def test_tokens_are_padded_with_zero(text_encoder):
    assert encoders.token_ids(["shirt wool shirt", "", "wool"], text_encoder, 2).tolist() == [[1, 2], [0, 0], [2, 0]]


def test_token_vectors_are_the_encoder_s_own_in_the_order_of_the_ids(text_encoder):
    table = encoders._model(text_encoder, "cpu").get_input_embeddings().weight.detach()
    wool = ((table - table.mean(0)) / table.std(0))[encoders._tokenizer(text_encoder).vocab["wool"]]
    vectors, ids = (read(["wool shirt"], text_encoder, 3) for read in (encoders.token_vectors, encoders.token_ids))
    np.testing.assert_allclose(vectors[ids[0, 0]], wool, atol=1e-5)


def test_photos_are_cached_by_content_and_a_bad_one_is_named(image_encoder, tmp_path):
    photos = [tmp_path / name for name in ("a.jpg", "b.png")]
    Image.new("RGB", (40, 50), "red").save(photos[0])
    Image.new("L", (64, 20), 200).save(photos[1])
    features = encoders.encode_photos(photos, image_encoder, "cpu")
    assert features.shape == (2, 12) and not np.allclose(*features)
    shutil.copy(photos[1], photos[0])
    np.testing.assert_array_equal(encoders.encode_photos(photos, image_encoder, "cpu"), features[[1, 1]])
    photos[0].write_text("not a photo")
    with pytest.raises(InputError, match=r"a\.jpg"):
        encoders.encode_photos(photos, image_encoder, "cpu")


def test_a_folder_without_a_model_is_named(tmp_path):
    with pytest.raises(InputError, match="Could not use the encoder"):
        encoders.encode_texts(TEXTS, str(tmp_path), 16, "cpu")
