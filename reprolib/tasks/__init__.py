"""Kinds of problem, each with its data, splits, measures, baselines and serving. They know no paper."""
