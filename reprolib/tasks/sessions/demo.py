"""Made-up listening with planted structure, in the format of Last.fm-1K."""

from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from reprolib.data.lastfm import FILE
from reprolib.seeds import generator
from reprolib.storage import write_files

ARTISTS = (
    "Paper Lanterns",
    "None",
    "Café Nord",
    "白い港",
    "Тихий Сад",
    "푸른 거울",
    "Ke$ha's $on",
    "น้ำนิ่ง",
    "نهر",
    "नदी",
)
ADJECTIVES = ("Silent", "Last", "Crimson", "Distant", "Naïve", "Hollow", "Golden", "Restless", "Paper", "Winter")
NOUNS = ("Harbour", "Signal", "Orchard", "Engine", "Letter", "Frontier", "Mirror", "Tide", "Lantern", "Road")
N_ARTISTS, N_STYLES, ALBUM = 40, 5, 10
START, DAY = 1_136_073_600, 86_400


def write(folder: Path, seed: int, n_users: int = 30, sessions_each: int = 40) -> None:
    """Listeners play albums in order, shuffle an artist, or mix the artists of one style that they like."""
    rng = generator(seed, "demo")
    artists = [*ARTISTS, *(f"The {ADJECTIVES[n % 10]} {NOUNS[n // 10]}s" for n in range(N_ARTISTS - len(ARTISTS)))]
    titles = [f"{ADJECTIVES[word % 10]} {NOUNS[word // 10]}" for _ in artists for word in rng.permutation(100)[:ALBUM]]
    fame, style = np.arange(3.0, N_ARTISTS + 3) ** -0.7, np.arange(N_ARTISTS) % N_STYLES
    rows = []
    for user in range(n_users):
        taste, plays = fame * rng.gamma(0.5, size=N_ARTISTS), []
        for day in np.sort(rng.choice(400, sessions_each, replace=False)):
            artist, place, time = rng.choice(N_ARTISTS, p=taste / taste.sum()), 0, START + DAY * day
            chances = taste * (style == style[artist])
            in_order, moves_on = ((0.85, 0.05), (0.1, 0.15), (0.0, 0.8))[rng.integers(3)]
            for _ in range(int(rng.lognormal(2.2, 0.7)) + 1):
                plays.append((time := time + rng.integers(120, 400), artist, place))
                if rng.random() < in_order:
                    place = (place + 1) % ALBUM
                else:
                    artist = rng.choice(N_ARTISTS, p=chances / chances.sum()) if rng.random() < moves_on else artist
                    place = min(rng.geometric(0.2), ALBUM) - 1
        rows += [
            f"user_{user + 1:06d}\t{datetime.fromtimestamp(time, UTC):%Y-%m-%dT%H:%M:%SZ}\t\t{artists[artist]}"
            f"\t\t{titles[artist * ALBUM + place]}\n"
            for time, artist, place in reversed(plays)
        ]
    write_files(folder, {FILE: "".join(rows).encode()})
