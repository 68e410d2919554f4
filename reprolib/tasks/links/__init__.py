"""Which products go with this one? Models learn from the links between the products of a catalogue."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__,
    submod_attrs={
        "model": ["LinkModel"],
        "graph": ["Graph"],
        "products": ["Products"],
        "task": ["LinksTask"],
        "baselines": ["AdamicAdar", "CategoryPair", "CoOccurrence", "Popularity", "Random", "Tfidf"],
        "recommended": ["Recommended"],
    },
)
