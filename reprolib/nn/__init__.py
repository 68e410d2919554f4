"""Neural building blocks that know no task: the training loop, layers and frozen encoders."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, submod_attrs={"sparse": ["SparsePattern"]})
