"""Tables, figures and sentences that any chapter can show. They read results, and never train."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__,
    submod_attrs={
        "display": ["Table", "prose", "source"],
        "fonts": ["legible"],
        "plots": ["LiveCurve", "comparison", "dots", "finish", "lines", "panels", "style", "training_curves"],
        "summary": ["advice", "banner", "data_summary", "failures", "margins", "splits"],
        "tables": ["ablations", "comparisons", "costs", "parts", "scores", "verdict_details", "verdicts"],
    },
)
