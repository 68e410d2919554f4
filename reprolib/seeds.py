"""Every random choice derives from the run's seed and a name."""

import hashlib

import numpy as np


def derive_seed(seed: int, *purpose: object) -> int:
    """A 32-bit seed that is the same in any process."""
    return int.from_bytes(hashlib.sha256(repr((seed, *purpose)).encode()).digest()[:4])


def generator(seed: int, *purpose: object) -> np.random.Generator:
    return np.random.default_rng(derive_seed(seed, *purpose))
