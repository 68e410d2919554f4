"""Made-up ratings with planted structure, in the format of MovieLens 1M."""

from pathlib import Path

import numpy as np

from reprolib.seeds import generator
from reprolib.storage import write_files

GENRES = ("Action", "Comedy", "Documentary", "Drama", "Horror", "Romance")
ADJECTIVES = ("Silent", "Last", "Crimson", "Distant", "Naïve", "Hollow", "Golden", "Restless", "Paper", "Winter")
NOUNS = ("Harbour", "Café", "Signal", "Orchard", "Engine", "Letter", "Frontier", "Mirror", "Tide", "Lantern")
AGES = (1, 18, 25, 35, 45, 50, 56)
START, DAY = 946_684_800, 86_400


def write(folder: Path, seed: int, n_users: int = 250, n_films: int = 400) -> None:
    """Tastes follow gender and age in part, and quality follows the year. People rate what is popular and to taste."""
    rng = generator(seed, "demo")
    is_female, age = rng.random(n_users) < 0.4, rng.integers(len(AGES), size=n_users)
    genre, year = rng.integers(len(GENRES), size=n_films), rng.integers(1940, 2001, size=n_films)
    groups = np.column_stack([is_female - 0.5, age / 6 - 0.5]) @ rng.normal(size=(2, len(GENRES)))
    liking = (groups + 0.6 * rng.normal(size=groups.shape))[:, genre]
    quality = (1970 - year) / 60 + 0.3 * rng.normal(size=n_films)
    stars = 3.5 + 0.3 * rng.normal(size=(n_users, 1)) + quality + 0.7 * liking + 0.6 * rng.normal(size=liking.shape)
    order = np.argsort(-(1.2 * rng.normal(size=n_films) + liking + rng.gumbel(size=liking.shape)))
    ratings = []
    for user, count in enumerate(rng.lognormal(3.7, 0.4, n_users).astype(int).clip(10, n_films // 2)):
        times = START + DAY * (rng.uniform(0, 300) + rng.exponential(150, count))
        for film, time in zip(order[user, :count], times, strict=True):
            ratings.append(f"{user + 1}::{film + 1}::{int(stars[user, film].round().clip(1, 5))}::{int(time)}")
    users = [
        f"{user + 1}::{'MF'[int(is_female[user])]}::{AGES[age[user]]}::{rng.integers(5)}::{rng.integers(10**5):05d}"
        for user in range(n_users)
    ]
    films = [
        f"{film + 1}::{ADJECTIVES[film % 10]} {NOUNS[film // 10 % 10]}, The: Part {film // 100 + 1} ({year[film]})"
        f"::{GENRES[genre[film]]}"
        for film in range(n_films)
    ]
    files = {"ratings.dat": ratings, "users.dat": users, "movies.dat": films}
    write_files(folder, {name: "\n".join([*lines, ""]).encode("latin-1") for name, lines in files.items()})
