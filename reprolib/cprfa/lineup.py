"""The chapter's models by name, and which of them a catalogue allows."""

from typing import NamedTuple

from reprolib.cprfa import baselines, heuristics, model
from reprolib.cprfa.jobs import Model
from reprolib.cprfa.products import BOTH, Products
from reprolib.cprfa.recommended import Recommended


class Entry(NamedTuple):
    scorer: type[Model]
    role: str  # paper, baseline (the paper's), ablation, simple or recommended
    needs: frozenset[str] = frozenset()


MODELS = {
    "cprfa": Entry(model.Cprfa, "paper"),
    "cprfa-mt": Entry(model.NoAttention, "ablation"),
    # With one modality these would repeat another model, or have nothing to read.
    "cprfa-ta": Entry(model.TextOnly, "ablation", BOTH),
    "cprfa-ma": Entry(model.ImageOnly, "ablation", BOTH),
    "cprfa-no-quality": Entry(model.NoQuality, "ablation", frozenset({"ratings"})),
    "wnn": Entry(baselines.Wnn, "baseline"),
    "lmt": Entry(baselines.Lmt, "baseline"),
    "monomer": Entry(baselines.Monomer, "baseline"),
    "bilstm": Entry(baselines.Bilstm, "baseline"),
    "encore": Entry(baselines.Encore, "baseline"),
    "wnn-image": Entry(baselines.WnnOnImages, "baseline", BOTH),
    "lmt-image": Entry(baselines.LmtOnImages, "baseline", BOTH),
    "monomer-image": Entry(baselines.MonomerOnImages, "baseline", BOTH),
    "random": Entry(heuristics.Random, "simple"),
    "popularity": Entry(heuristics.Popularity, "simple"),
    "tfidf": Entry(heuristics.Tfidf, "simple", frozenset({"text"})),
    "category-pair": Entry(heuristics.CategoryPair, "simple", frozenset({"categories"})),
    "adamic-adar": Entry(heuristics.AdamicAdar, "simple"),
    "recommended": Entry(Recommended, "recommended"),
}
ROLES = {name: entry.role for name, entry in MODELS.items()}


def available(products: Products) -> set[str]:
    extras = {"ratings": products.quality is not None, "categories": products.category.max() > 0}
    return set(products.features) | {name for name, present in extras.items() if present}


def models_for(products: Products, recipe: str) -> list[str]:
    """Only the paper's own models have a published recipe."""
    names = [name for name, entry in MODELS.items() if entry.needs <= available(products)]
    return [name for name in names if recipe == "tuned" or ROLES[name] in ("paper", "baseline", "ablation")]
