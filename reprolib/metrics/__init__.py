"""Pure functions on arrays. Each returns a value for each row or query."""

LOWER_IS_BETTER = frozenset({"rmse", "reconstruction-rmse", "logloss"})
