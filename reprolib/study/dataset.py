"""A chapter's data as it was read."""

from dataclasses import dataclass, field
from typing import Generic, TypeVar

from reprolib.data.reading import Reading

Content = TypeVar("Content")


@dataclass(frozen=True)
class Dataset(Generic[Content]):
    name: str
    evidence: str
    data: str  # the value of the parameter that selects it, never "auto"
    content: Content
    reading: Reading = field(default_factory=Reading)

    def __post_init__(self) -> None:
        self.reading.check_columns()
