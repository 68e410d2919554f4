"""The task's own parameters, and what each profile caps."""

from typing import Annotated, Literal, NamedTuple

from pydantic import Field

from reprolib.study.parameters import Parameters, Profile


class LinkParameters(Parameters):
    category: str = "clothing"
    text_encoder: str = "google-bert/bert-base-uncased"
    image_encoder: str = "microsoft/resnet-50"
    good_rating: Annotated[float, Field(strict=True, allow_inf_nan=False)] | Literal["auto"] = "auto"  # η_r
    max_links: int = Field(0, ge=0, strict=True)  # 0 leaves it to the profile
    max_products: int = Field(0, ge=0, strict=True)


class Limits(NamedTuple):
    links: int | None
    products: int | None
    tokens: int  # that the text encoder reads
    lstm_tokens: int
    tuned_epochs: int  # at most
    queries: int  # that rank the whole catalogue in each repeat


# The saved models cover more products than are tested on. Each has to be encoded, and compared with every other.
SERVED_PRODUCTS: dict[Profile, int | None] = {"quick": 3_000, "standard": 50_000, "full": None}
MAX_ORDER_LINES: dict[Profile, int | None] = {"quick": 1_000_000, "standard": 10_000_000, "full": None}
LIMITS: dict[Profile, Limits] = {
    "quick": Limits(5_000, 1_000, 64, 16, tuned_epochs=6, queries=50),
    "standard": Limits(100_000, 25_000, 64, 16, tuned_epochs=60, queries=2_000),
    "full": Limits(None, None, 512, 128, tuned_epochs=100, queries=5_000),
}
