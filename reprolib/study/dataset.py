"""A task's data: where it is found, how it was read, and a sample of its users."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic, TypeVar

import numpy as np

from reprolib.data import movielens
from reprolib.data.reading import Reading
from reprolib.errors import InputError, choices
from reprolib.seeds import generator
from reprolib.storage import user_path

Content = TypeVar("Content", bound=Any)


@dataclass(frozen=True)
class Dataset(Generic[Content]):
    name: str
    evidence: str
    data: str  # the value of the parameter that selects it, never "auto"
    content: Content
    reading: Reading = field(default_factory=Reading)

    def __post_init__(self) -> None:
        self.reading.check_columns()


def data_root() -> Path | None:
    """The folder that ``REPROLIB_DATA`` names."""
    name = os.environ.get("REPROLIB_DATA")
    if name and not user_path(name).is_dir():
        raise InputError(f"REPROLIB_DATA is {name}, which is not a folder.")
    return user_path(name) if name else None


def data_path(text: str) -> Path:
    """A relative path is looked for in the working folder, then under ``REPROLIB_DATA``."""
    path = user_path(text)
    if not path.exists() and (root := data_root()) and (root / path).exists():
        return root / path
    return path


def existing_path(data: str, official_names: Iterable[str]) -> Path:
    """The path that the ``data`` parameter names."""
    if not (path := data_path(data)).exists():
        allowed = ["auto", "demo", *official_names, "a path"]
        raise InputError(f"There is no file or folder at {data}. {choices(data, allowed)}")
    return path


def under_data_root(*names: str) -> str | None:
    """The whole path of the first of these that ``REPROLIB_DATA`` holds."""
    root = data_root()
    return next((str(root.resolve() / name) for name in names if (root / name).exists()), None) if root else None


def movielens_or_demo() -> str:
    """What `auto` stands for where MovieLens 1M is the main data set."""
    return under_data_root("ml-1m.zip", "ml-1m") or ("ml-1m" if movielens.is_downloaded("ml-1m") else "demo")


def movielens_or_path(data: str, *other_names: str) -> Path:
    """The official archive of that name, downloaded once, or else the user's path."""
    if data in movielens.CHECKSUMS:
        return movielens.fetch(data)
    return existing_path(data, [*movielens.CHECKSUMS, *other_names])


def whole_users(sizes: np.ndarray, limit: int | None, seed: int) -> np.ndarray:
    """Whether each user is in a random sample whose ``sizes`` fit the limit. It has one user at least."""
    if not limit or sizes.sum() <= limit:
        return np.ones(len(sizes), bool)
    order = generator(seed, "subset").permutation(len(sizes))
    order = order[np.argsort(sizes[order] > limit / 4, kind="stable")]  # one who would crowd out the others comes last
    return np.isin(np.arange(len(sizes)), order[: max((sizes[order].cumsum() <= limit).sum(), 1)])
