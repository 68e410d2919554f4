"""What a model has learned, as JSON and safetensors. Reading it builds plain values alone, and runs nothing."""

import hashlib
import json
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd
import torch
from safetensors import numpy as safetensors
from scipy import sparse

from reprolib.errors import InputError

FORMAT = 1
SUFFIXES = (".safetensors", ".json")

# Dictionaries and lists of JSON values, arrays, sparse matrices and tables of text.
State = dict[str, Any]
Part = TypeVar("Part")


def to_files(chapter: str, model: str, state: State) -> dict[str, bytes]:
    """The two files by their suffix."""
    arrays: dict[str, np.ndarray] = {}
    names: dict[int, str] = {}  # an array that several parts share is stored once

    def packed(value: Any, path: str) -> Any:
        if isinstance(value, np.ndarray | torch.Tensor):
            if names.setdefault(id(value), path) == path:
                arrays[path] = np.asarray(value.cpu() if isinstance(value, torch.Tensor) else value, order="C")
            return {"$array": names[id(value)]}
        if isinstance(value, sparse.csr_array):
            return {"$sparse": packed([value.data, value.indices, value.indptr, value.shape], path)}
        if isinstance(value, pd.DataFrame):
            return {"$table": value.to_dict("list")}
        if isinstance(value, Mapping):
            return {key: packed(part, f"{path}/{key}") for key, part in value.items()}
        if isinstance(value, list | tuple):
            return [packed(part, f"{path}/{number}") for number, part in enumerate(value)]
        return value.item() if isinstance(value, np.generic) else value

    tree, weights = packed(state, ""), safetensors.save(arrays)
    about = {"format": FORMAT, "chapter": chapter, "model": model, "reprolib": version("reprolib")}
    record = about | {"sha256": hashlib.sha256(weights).hexdigest(), "state": tree}
    return dict(zip(SUFFIXES, (weights, json.dumps(record, allow_nan=False).encode()), strict=True))


def from_files(folder: Path, model: str) -> tuple[str, State]:
    """The chapter, and the state."""
    weights_file, record_file = (folder / f"{model}{suffix}" for suffix in SUFFIXES)
    record = json.loads(record_file.read_bytes())
    if record["format"] != FORMAT:
        raise InputError(f"{record_file} has format {record['format']}, and this reprolib reads {FORMAT}. Upgrade it.")
    if hashlib.sha256(weights := weights_file.read_bytes()).hexdigest() != record["sha256"]:
        raise InputError(f"{weights_file} is damaged, or is not of one run with its JSON file. Run the chapter again.")
    arrays = safetensors.load(weights)

    def unpacked(value: Any) -> Any:
        match value:
            case {"$array": name}:
                return arrays[name]
            case {"$sparse": [*parts, shape]}:
                matrix = sparse.csr_array(tuple(unpacked(parts)), tuple(shape))
                matrix.check_format()
                return matrix
            case {"$table": columns}:
                return pd.DataFrame(columns, dtype=str)
            case dict():
                return {key: unpacked(part) for key, part in value.items()}
            case list():
                return list(map(unpacked, value))
        return value

    return record["chapter"], unpacked(record["state"])


def with_weights(network: torch.nn.Module, weights: Mapping[str, np.ndarray]) -> Any:
    network.load_state_dict({name: torch.as_tensor(values) for name, values in weights.items()})
    return network.eval()


def assembled(kind: type[Part], **attributes: Any) -> Part:
    """An object whose constructor would compute these attributes at length."""
    part = object.__new__(kind)
    vars(part).update(attributes)
    return part
