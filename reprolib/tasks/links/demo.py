"""A made-up shop in the Amazon 2014 formats, with known reasons for its links.

A product has a kind and a material, which its text names, and a colour, which only its image shows. Products are bought
together when their kinds go together and they share material or colour, and the better rated more often.
"""

import gzip
from pathlib import Path

import numpy as np

from reprolib.data.amazon import IMAGE_RECORD
from reprolib.seeds import generator
from reprolib.storage import write_files

CATEGORY = "Demo"
KINDS = ["shirt", "trousers", "jacket", "scarf", "boots", "belt"]
MATERIALS = ["cotton", "denim", "leather", "linen", "silk", "wool"]
STYLES = ["classic", "everyday", "relaxed", "slim", "travel", "vintage", "weekend"]
N_COLOURS = 5


def write(folder: Path, seed: int, n_products: int = 120, links_each: int = 7) -> None:
    rng = generator(seed, "demo")
    kind, material, colour = (rng.integers(n, size=n_products) for n in (len(KINDS), len(MATERIALS), N_COLOURS))
    merit = rng.beta(4, 2, n_products)
    asins = [f"DEMO{row:06d}" for row in range(n_products)]
    goes_with = (kind[:, None] // 2 == kind // 2) & (kind[:, None] != kind)
    affinity = 3.5 * goes_with + 3 * (material[:, None] == material) + 3 * (colour[:, None] == colour) + 6 * merit
    np.fill_diagonal(affinity, -np.inf)
    bought_with = np.argsort(-affinity - rng.gumbel(size=affinity.shape), axis=1)[:, :links_each]

    products, ratings = [], []
    for row, asin in enumerate(asins):
        record = {
            "asin": asin,
            "title": f"{rng.choice(STYLES).title()} {MATERIALS[material[row]]} {KINDS[kind[row]]}",
            "description": f"Cut from {MATERIALS[material[row]]}.",
            "categories": [["Demo", KINDS[kind[row]].title()]],
            "related": {"also_bought": [asins[other] for other in bought_with[row]]},
        }
        products.append(f"{record!r}\n")
        stars = 1 + rng.binomial(4, merit[row], rng.poisson(12) * (rng.random() < 0.9))
        ratings += [f"USER{row:05d}{user:05d},{asin},{star}.0,1400000000\n" for user, star in enumerate(stars)]

    images = np.zeros(n_products, IMAGE_RECORD)
    looks = rng.normal(size=(N_COLOURS + len(KINDS), 4096))
    images["asin"] = asins
    images["features"] = np.maximum(
        looks[colour] + looks[N_COLOURS + kind] / 2 + rng.normal(size=(n_products, 4096)), 0
    )
    files = {
        f"meta_{CATEGORY}.json.gz": gzip.compress("".join(products).encode(), mtime=0),
        f"ratings_{CATEGORY}.csv": "".join(ratings).encode(),
        f"image_features_{CATEGORY}.b": images.tobytes(),
    }
    write_files(folder, files)
