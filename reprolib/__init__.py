"""A reproducibility study of recommender papers."""

import warnings

# Optuna imports tqdm.auto, which complains in a notebook without widgets. Our bars go to the terminal.
warnings.filterwarnings("ignore", message="IProgress not found")
