"""A reproducibility study of recommender papers."""

import warnings
from pathlib import Path
from typing import TYPE_CHECKING

from reprolib.errors import InputError

if TYPE_CHECKING:
    from reprolib.models.recommender import Recommender

__all__ = ["InputError", "load"]

# Optuna imports tqdm.auto, which complains in a notebook without widgets. Our bars go to the terminal.
warnings.filterwarnings("ignore", message="IProgress not found")


def load(results_dir: str | Path, model: str = "recommended") -> "Recommender":
    """A model that a run saved in ``results_dir``: ``recommended``, or the paper's, which has its chapter's name."""
    from reprolib.loading import load_model  # so that importing the package does not wait for torch

    return load_model(results_dir, model)
