"""What would this user rate that item, and which items should they be shown?"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__,
    submod_attrs={
        "model": ["Ranker", "RatingModel"],
        "data": ["Ratings"],
        "task": ["RatingsTask"],
        "splits": ["Split", "random_split"],
        "knn": ["Bias", "ItemKnn", "UserKnn"],
        "factorisation": ["Svd"],
        "rankers": ["BuyAgain", "Ease", "Ials", "Popularity"],
        "blend": ["Blend"],
        "reranker": ["Reranker"],
    },
)
