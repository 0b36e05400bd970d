"""Fills in the files under templates/."""

import functools

from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape

from docgauge.reports.tables.table import Table


def render(template: str, **context: object) -> str:
    return _environment().get_template(template).render(context)


def shades(table: Table) -> list[list[float | None]]:
    """For each cell that is ranked: the share of its rivals that it beats."""
    result: list[list[float | None]] = [[None] * len(table.headings) for _ in table.rows]
    for index, heading in enumerate(table.headings):
        values = {place: row[index].sort_value or 0.0 for place, row in enumerate(table.rows) if row[index].ranked}
        sign = 1 if heading.higher_is_better else -1
        for place, value in values.items() if len(values) > 1 else ():
            result[place][index] = sum(sign * other < sign * value for other in values.values()) / (len(values) - 1)
    return result


def tails(table: Table) -> list[int]:
    """The longest interval in each column, which all its cells leave room for so that their numbers line up."""
    return [max((len(row[index].spread) for row in table.rows), default=0) for index in range(len(table.headings))]


@functools.cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("docgauge.reports.render"),
        autoescape=select_autoescape(),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.globals.update(shades=shades, tails=tails)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment
