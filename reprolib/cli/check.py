"""What a chapter reads in the user's data, without training."""

from typing import Any

from reprolib import registry
from reprolib.errors import InputError
from reprolib.study.parameters import Parameters

# Splitting takes time and torch, and more rows than this are not too few.
SPLIT_UP_TO = 200_000


def check_data(chapter: str, parameters: Parameters) -> dict[str, Any]:
    dataset = registry.read_data(chapter, parameters)
    content = dataset.content
    facts = {"name": dataset.name, "evidence": dataset.evidence, **content.sizes, "dropped": dict(content.dropped)}
    warnings = _obstacles(chapter, parameters) if facts["rows"] <= SPLIT_UP_TO else []
    return facts | {"digest": content.digest, "files": dataset.reading.files, "warnings": warnings}


def as_text(facts: dict[str, Any]) -> str:
    lines = [f"Read {name} as {form}." for name, form in facts["files"].items()]
    lines += [f"{name}: {facts[name]:,}" for name in ("users", "items", "rows") if name in facts]
    lines += [f"dropped: {count:,} ({reason})" for reason, count in facts["dropped"].items()]
    return "\n".join([*lines, f"evidence: {facts['evidence']}", f"digest: {facts['digest']}"])


def _obstacles(chapter: str, parameters: Parameters) -> list[str]:
    try:
        registry.find_paper(chapter).task(parameters)
    except InputError as error:
        return [f"`reprolib run` would refuse this data. {error}"]
    return []
