"""A reproducibility study of recommender papers."""
