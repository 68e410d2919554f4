"""The models that a run saves, cached like all its other work."""

from collections.abc import Callable
from typing import Any, NamedTuple

from reprolib.models import state
from reprolib.storage import MODELS_FOLDER, cache_dir, write_files
from reprolib.study.cache import key_name
from reprolib.study.fingerprint import fingerprint


class Refit(NamedTuple):
    function: Callable[..., state.State]  # of the model's name, the data and the arguments
    data: tuple[Any, ...]
    digest: Any  # of the data
    arguments: tuple[Any, ...]  # JSON values


def model_files(chapter: str, model: str, refit: Refit) -> dict[str, bytes]:
    """By their path in a results folder."""
    code = fingerprint(refit.function), fingerprint(state.to_files)
    folder, name = cache_dir("models"), key_name([chapter, model, code, refit.digest, refit.arguments])
    # Two runs at once may learn weights that round differently, so each pair of files gets its place in one step.
    if not (folder / name).exists():
        files = state.to_files(chapter, model, refit.function(model, *refit.data, *refit.arguments))
        write_files(folder, {name: b"\n".join([files[".json"], files[".safetensors"]])})
    record, weights = (folder / name).read_bytes().split(b"\n", 1)
    return {f"{MODELS_FOLDER}/{model}.safetensors": weights, f"{MODELS_FOLDER}/{model}.json": record}
