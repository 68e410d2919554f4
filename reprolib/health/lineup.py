"""The chapter's models by name."""

from typing import NamedTuple

from reprolib.health import baselines, model, simple
from reprolib.health.base import Model
from reprolib.health.recommended import Recommended


class Entry(NamedTuple):
    role: str  # paper, baseline (the paper's), ablation, ours or recommended
    model: type[Model]


MODELS = {
    "health": Entry("paper", model.Health),
    "health-no-efficacy": Entry("ablation", model.NoEfficacy),
    "health-no-senet": Entry("ablation", model.NoSenet),
    "health-no-attention": Entry("ablation", model.NoAttention),
    "health-no-both": Entry("ablation", model.NoBoth),
    "wdl": Entry("baseline", baselines.Wdl),
    "deepfm": Entry("baseline", baselines.DeepFm),
    "nfm": Entry("baseline", baselines.Nfm),
    "dcn": Entry("baseline", baselines.Dcn),
    "fibinet": Entry("baseline", baselines.FiBiNet),
    "wdl-history": Entry("ours", baselines.WdlWithHistory),
    "deepfm-history": Entry("ours", baselines.DeepFmWithHistory),
    "nfm-history": Entry("ours", baselines.NfmWithHistory),
    "dcn-history": Entry("ours", baselines.DcnWithHistory),
    "fibinet-history": Entry("ours", baselines.FiBiNetWithHistory),
    "din": Entry("ours", baselines.Din),
    "popularity": Entry("ours", simple.Popularity),
    "item-rate": Entry("ours", simple.ItemRate),
    "gbdt": Entry("ours", simple.Gbdt),
    "recommended": Entry("recommended", Recommended),
}
ROLES = {name: entry.role for name, entry in MODELS.items()}


def with_role(*roles: str) -> list[str]:
    return [name for name, role in ROLES.items() if role in roles]


def models_for(recipe: str) -> list[str]:
    """Only the paper's own models have a published recipe."""
    return list(MODELS) if recipe == "tuned" else with_role("paper", "baseline", "ablation")
