"""Someone has played a few tracks. Which comes next?"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__,
    submod_attrs={
        "model": ["SessionModel"],
        "data": ["Prefixes", "Training"],
        "task": ["SessionsTask"],
        "baselines": ["Bpr", "ItemKnn", "Popularity", "SequentialRules", "SessionKnn", "SessionPop"],
        "recommended": ["Reranker"],
    },
)
