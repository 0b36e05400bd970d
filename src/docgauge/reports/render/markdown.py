"""Tables as GitHub-flavoured Markdown."""

import re
from collections.abc import Sequence

from docgauge.reports.prose.explanation import explanation, full_verdict
from docgauge.reports.tables.replication import Replicated, claim_text, evidence_table
from docgauge.reports.tables.table import Item, Table
from docgauge.text import printable

# An underscore inside a word is plain text, and so is a hyphen or a number that does not open a list.
_SPECIAL = re.compile(r"[\\`*\[\]<>|$&~#]|(?<![^\W_])_|_(?![^\W_])|^[-+](?=\s)|(?<=^\d)[.)](?=\s)|:(?=//|\w+:)|@(?=\D)")


def escape(text: str) -> str:
    return _SPECIAL.sub(lambda match: "\\" + match[0], printable(text))


def table(source: Table) -> str:
    return document(f"## {escape(source.title)}", grid(source), escape(source.footnote))


def grid(source: Table) -> str:
    head = [escape(f"{heading.text} {heading.arrow}".strip()) for heading in source.headings]
    rule = ["---:" if heading.numeric else ":---" for heading in source.headings]
    rows = [[_item(item) for item in row] for row in source.rows]
    return "\n".join(f"| {' | '.join(row)} |" for row in [head, rule, *rows])


def replication(source: Replicated) -> str:
    blocks = [f"# Replication: {escape(source.title)}", *map(escape, source.description)]
    if source.findings:
        blocks.append(table(source.overview()))
    blocks += map(table, source.figures)
    for finding in source.findings:
        blocks.append(f"## {escape(claim_text(finding))}")
        blocks.append(f"**{full_verdict(finding).capitalize()}.** {escape(explanation(finding))}")
        if finding.evidence:
            blocks.append(grid(evidence_table(finding)))
    return document(*blocks)


def section(title: str, points: Sequence[str]) -> str:
    """A list under a heading; nothing if it has no points."""
    return document(f"## {title}", "\n".join(f"- {escape(point)}" for point in points)) if points else ""


def document(*blocks: str) -> str:
    return "\n\n".join(block.strip("\n") for block in blocks if block) + "\n"


def _item(item: Item) -> str:
    text = escape(item.text)
    mark = escape(item.superscript + item.letters)
    return item.sign + (f"**{text}**" if item.bold else text) + (f" ±{item.spread}" if item.spread else "") + mark
