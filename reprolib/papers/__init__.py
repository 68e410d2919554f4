"""One folder for each paper: its model, its claims, and a `paper.py` that declares the rest."""
