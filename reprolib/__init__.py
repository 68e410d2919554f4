"""A reproducibility study of recommender papers."""

import warnings
from importlib.metadata import version

import lazy_loader

__version__ = version("reprolib")

# Optuna imports tqdm.auto, which complains in a notebook without widgets. Our bars go to the terminal.
warnings.filterwarnings("ignore", message="IProgress not found")

# Each name is imported when it is first used, so that `reprolib --help` does not wait for torch.
__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__,
    submodules=["report", "testing"],
    submod_attrs={
        "errors": ["InputError"],
        "models.base": ["Settings"],
        "study.blocks": ["Run"],
        "study.claims": ["Arm", "Claim", "Comparison"],
        "study.comparing": ["compare"],
        "study.paper": ["Entry", "Paper", "Recipe"],
        "study.results": ["Results"],
        "study.saved_models": ["load"],
        "study.study": ["Study"],
    },
)
