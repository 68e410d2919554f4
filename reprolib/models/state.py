"""What a model has learned, as JSON and safetensors. Reading it builds plain values alone, and runs nothing."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import torch
from safetensors import numpy as safetensors
from scipy import sparse

# Dictionaries and lists of JSON values, arrays, tensors, sparse matrices and tables of text.
State = dict[str, Any]
NUMPY_SCALAR = np.integer | np.floating | np.bool_
SPARSE = {
    kind.__name__: kind
    for kind in (sparse.csr_array, sparse.csc_array, sparse.coo_array, sparse.csr_matrix, sparse.csc_matrix)
}


def is_storable(value: Any) -> bool:
    """Whether ``unpack`` would give it back as it is."""
    if type(value) is dict:
        return all(type(key) is str and not key.startswith("$") and is_storable(part) for key, part in value.items())
    if type(value) in (list, tuple):
        return all(map(is_storable, value))
    if type(value) is np.ndarray:
        return value.dtype.kind in "biuf"
    if isinstance(value, torch.Tensor):
        return value.layout == torch.strided and value.dtype != torch.bfloat16
    return value is None or type(value) in (str, int, bool, float, *SPARSE.values()) or isinstance(value, NUMPY_SCALAR)


def pack(state: State) -> tuple[Any, bytes]:
    """A JSON value that names the arrays, and the arrays as safetensors."""
    arrays: dict[str, np.ndarray] = {}
    names: dict[int, tuple[str, Any]] = {}  # an array that several parts share is stored once

    def packed(value: Any, path: str) -> Any:
        if isinstance(value, np.ndarray | torch.Tensor):
            name, is_tensor = names.setdefault(id(value), (path, value))[0], isinstance(value, torch.Tensor)
            if name == path:
                arrays[path] = np.asarray(torch.as_tensor(value).detach().cpu() if is_tensor else value, order="C")
            return {"$tensor" if is_tensor else "$array": name}
        if type(value) in SPARSE.values():
            rows = value.tocsr()
            parts = packed([rows.data, rows.indices, rows.indptr, list(rows.shape)], path)
            return {"$sparse": parts, "kind": type(value).__name__}
        if isinstance(value, pd.DataFrame) and all(map(pd.api.types.is_string_dtype, value.dtypes)):
            return {"$table": value.to_dict("list")}
        if isinstance(value, Mapping) and all(isinstance(key, str) for key in value):
            return {key: packed(part, f"{path}/{key}") for key, part in value.items()}
        if isinstance(value, list | tuple):
            parts = [packed(part, f"{path}/{number}") for number, part in enumerate(value)]
            return parts if isinstance(value, list) else {"$tuple": parts}
        if not is_storable(value := value.item() if isinstance(value, np.generic) else value):
            raise TypeError(f"{path} is a {type(value).__name__} that cannot be saved; use arrays and plain values")
        return {"$float": str(value)} if isinstance(value, float) and not math.isfinite(value) else value

    return packed(state, ""), safetensors.save(arrays)


def unpack(tree: Any, weights: bytes) -> State:
    """The state that ``pack`` was given."""
    arrays = safetensors.load(weights)

    def unpacked(value: Any) -> Any:
        match value:
            case {"$array": name}:
                return arrays[name]
            case {"$tensor": name}:
                return torch.as_tensor(arrays[name])
            case {"$sparse": [*parts, shape]}:
                matrix = sparse.csr_array(tuple(unpacked(parts)), tuple(shape))
                matrix.check_format()
                return SPARSE[value.get("kind", "csr_array")](matrix)
            case {"$table": columns}:
                return pd.DataFrame(columns, dtype=str)
            case {"$tuple": parts}:
                return tuple(unpacked(parts))
            case {"$float": text}:
                return float(text)
            case dict():
                return {key: unpacked(part) for key, part in value.items()}
            case list():
                return list(map(unpacked, value))
        return value

    return unpacked(tree)


def with_weights(network: torch.nn.Module, weights: Mapping[str, Any]) -> Any:
    """The network, ready to score with the saved ``state_dict``."""
    network.load_state_dict({name: torch.as_tensor(values) for name, values in weights.items()})
    return network.eval()
