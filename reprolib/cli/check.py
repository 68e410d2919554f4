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
    datasets, reading = registry.datasets_of(registry.task_of(chapter)), dataset.reading
    reasons, warnings = dict.fromkeys(datasets.PROTOCOL_NEEDS, "") | datasets.ruled_out(content), []
    if facts["rows"] <= SPLIT_UP_TO:
        try:
            prepared = registry.find_paper(chapter).task(parameters)
            reasons = {name: prepared.why_not(name) for name in prepared.protocol_needs}
        except InputError as error:
            reasons = {name: reason or "the data cannot be split" for name, reason in reasons.items()}
            warnings = [f"`reprolib run` would refuse this data. {error}"]
    protocols = {name: {"runs": not reason, "reason": reason} for name, reason in reasons.items()}
    read = {"digest": content.digest, "files": reading.files, "unread": reading.unread, "protocols": protocols}
    return facts | read | {"warnings": [*reading.notes, *warnings]}


def as_text(facts: dict[str, Any]) -> str:
    lines = [f"Read {name} as {form}." for name, form in facts["files"].items()]
    lines += [f"Left unread in {name}: {', '.join(columns)}." for name, columns in facts["unread"].items()]
    lines += [f"{name}: {facts[name]:,}" for name in ("users", "sessions", "orders", "items", "rows") if name in facts]
    lines += [f"dropped: {count:,} ({reason})" for reason, count in facts["dropped"].items()]
    lines += [
        f"protocol {name}: {'runs' if one['runs'] else 'is off, as ' + one['reason']}"
        for name, one in facts["protocols"].items()
    ]
    return "\n".join([*lines, f"evidence: {facts['evidence']}", f"digest: {facts['digest']}"])
