"""Frozen text and image encoders from transformers, with features cached by content."""

import hashlib
import os
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers

from reprolib.data.files import Location
from reprolib.data.photos import open_photo, read_bytes
from reprolib.errors import InputError
from reprolib.progress import progress
from reprolib.storage import cache_dir

BATCH_SIZE = 32


def encode_texts(texts: Sequence[str], encoder: str, max_tokens: int, device: str) -> np.ndarray:
    """The mean of the last layer over each text's first ``max_tokens`` tokens."""
    tokenizer = _tokenizer(encoder)
    tokens = tokenizer(list(texts), truncation=True, max_length=max_tokens)["input_ids"]
    load_model = cache(lambda: _model(encoder, device))

    def encode(rows: list[int]) -> torch.Tensor:
        with _using(encoder):
            batch = tokenizer.pad({"input_ids": [tokens[row] for row in rows]}, return_tensors="pt").to(device)
            hidden = load_model()(**batch).last_hidden_state
        mask = batch["attention_mask"].unsqueeze(-1)
        return (hidden * mask).sum(1) / mask.sum(1)

    keys = [hashlib.sha256(np.array(ids, dtype="<i8").tobytes()).digest() for ids in tokens]
    # Texts of one length share a batch, so little is spent on padding.
    by_length = sorted(range(len(tokens)), key=lambda row: len(tokens[row]))
    return _cached(f"text-{_identity(encoder, device)}", keys, by_length, encode, "Encoding texts")


def token_ids(texts: Sequence[str], encoder: str, length: int) -> np.ndarray:
    """Each text's first tokens, renumbered from 1 and padded with 0."""
    padded, vocabulary = _first_tokens(texts, encoder, length)
    return np.searchsorted(vocabulary, padded)


def token_vectors(texts: Sequence[str], encoder: str, length: int) -> np.ndarray:
    """The encoder's input embedding for each number that ``token_ids`` gives, scaled on its whole vocabulary."""
    _, vocabulary = _first_tokens(texts, encoder, length)

    @cache
    def table() -> torch.Tensor:
        weights = _model(encoder, "cpu").get_input_embeddings().weight
        return (weights - weights.mean(dim=0)) / weights.std(dim=0)

    store, keys = f"tokens-{_identity(encoder)}", [str(token).encode() for token in vocabulary]
    return _cached(store, keys, range(len(keys)), lambda rows: table()[vocabulary[rows]], "Reading embeddings")


def _first_tokens(texts: Sequence[str], encoder: str, length: int) -> tuple[np.ndarray, np.ndarray]:
    tokens = _tokenizer(encoder)(list(texts), add_special_tokens=False, truncation=True, max_length=length)["input_ids"]
    padded = np.array([ids + [-1] * (length - len(ids)) for ids in tokens])
    return padded, np.union1d(padded, [-1])


def encode_photos(photos: Sequence[Location], encoder: str, device: str) -> np.ndarray:
    """The mean of the last layer over each photo's positions or patches."""
    with _using(encoder):
        processor = transformers.AutoImageProcessor.from_pretrained(encoder)
    load_model = cache(lambda: _model(encoder, device))

    def encode(rows: list[int]) -> torch.Tensor:
        batch = processor([open_photo(photos[row]) for row in rows], return_tensors="pt").to(device)
        pixels = batch["pixel_values"].contiguous(memory_format=torch.channels_last)
        # Not pooler_output: some checkpoints lack the pooler's weights, which would then be random.
        with _using(encoder):
            hidden = load_model()(pixel_values=pixels).last_hidden_state
        return hidden.mean(dim=(2, 3) if hidden.ndim == 4 else 1)

    keys = [hashlib.sha256(read_bytes(photo)).digest() for photo in photos]
    return _cached(f"image-{_identity(encoder, device)}", keys, range(len(photos)), encode, "Encoding photos")


def _cached(
    store: str, keys: list[bytes], order: Sequence[int], encode: Callable[[list[int]], torch.Tensor], description: str
) -> np.ndarray:
    """Encode what the store lacks. Each batch is a transaction, so a killed run resumes after its last one."""
    with _database(_checked(cache_dir("features") / f"{store}.sqlite")) as database:
        database.execute("CREATE TABLE IF NOT EXISTS features (key BLOB PRIMARY KEY, vector BLOB)")
        stored = {key for (key,) in database.execute("SELECT key FROM features")}
        missing = list({keys[row]: row for row in order if keys[row] not in stored}.values())
        for start in progress(range(0, len(missing), BATCH_SIZE), description, unit=" batches"):
            rows = missing[start : start + BATCH_SIZE]
            with torch.no_grad():
                vectors = encode(rows).cpu().numpy().astype("<f4")
            with database:
                records = [(keys[row], vector.tobytes()) for row, vector in zip(rows, vectors, strict=True)]
                database.executemany("INSERT OR IGNORE INTO features VALUES (?, ?)", records)
        blobs = (database.execute("SELECT vector FROM features WHERE key = ?", (key,)).fetchone()[0] for key in keys)
        return np.stack([np.frombuffer(blob, "<f4") for blob in blobs])


def _checked(file: Path) -> Path:
    """A damaged store is deleted, so that its features are computed again."""
    with _database(file) as database:
        try:
            is_whole = database.execute("PRAGMA quick_check").fetchone() == ("ok",)
        except sqlite3.DatabaseError as error:
            is_whole = error.sqlite_errorcode not in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
    if not is_whole:
        file.unlink(missing_ok=True)
    return file


@contextmanager
def _database(file: Path) -> Iterator[sqlite3.Connection]:
    try:
        with closing(sqlite3.connect(file, timeout=600)) as database:
            yield database
    except sqlite3.DatabaseError as error:
        raise InputError(f"Could not use the cached features in {file}: {error}.") from error


def _identity(encoder: str, device: str = "cpu") -> str:
    """Changes with the weights (a folder's content or a hub revision), and on a GPU, which rounds otherwise."""
    digest = hashlib.sha256(b"" if device == "cpu" else b"cuda")
    if Path(encoder).is_dir():
        for file in sorted(filter(Path.is_file, Path(encoder).iterdir())):
            with file.open("rb") as stream:
                digest.update(hashlib.file_digest(stream, "sha256").digest())
    else:
        with _using(encoder):
            revision = Path(str(transformers.utils.cached_file(encoder, "config.json"))).parent.name
        digest.update(f"{encoder}@{revision}".encode())
    return digest.hexdigest()[:24]


@contextmanager
def _using(encoder: str) -> Iterator[None]:
    # Else transformers would ask the hub to convert, in public, a model that has no safetensors.
    os.environ["DISABLE_SAFETENSORS_CONVERSION"] = "true"
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        yield
    except (OSError, ValueError, TypeError) as error:
        cause = str(error).strip().splitlines()[0]
        raise InputError(
            f"Could not use the encoder {encoder!r}; give the hub name or folder of a plain one. {cause}"
        ) from error


def _tokenizer(encoder: str) -> Any:
    with _using(encoder):
        return transformers.AutoTokenizer.from_pretrained(encoder)


def _model(encoder: str, device: str) -> Any:
    with _using(encoder):
        model = transformers.AutoModel.from_pretrained(encoder, dtype=torch.float32, use_safetensors=True)
    return model.to(device).eval()
