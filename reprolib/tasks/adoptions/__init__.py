"""Which item will this user take up, and will it work for them?"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__,
    submod_attrs={
        "model": ["AdoptionModel", "Pairs", "Scores", "Training"],
        "task": ["AdoptionsTask"],
        "baselines": ["Gbdt", "ItemRate", "Popularity"],
        "ctr": ["Dcn", "DeepFm", "Din", "FiBiNet", "Nfm", "Wdl"],
        "recommended": ["Recommended"],
    },
)
