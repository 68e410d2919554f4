"""Pure functions on arrays. Each returns a value for each row or query."""
