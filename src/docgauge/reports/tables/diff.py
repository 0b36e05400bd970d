"""What changed between two runs, and whether by more than noise."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from docgauge.benchmark.store.entries import Entry
from docgauge.reports.analysis.board import Board
from docgauge.reports.analysis.column import Column, compare, machine
from docgauge.reports.analysis.separation import model_settings
from docgauge.reports.analysis.statistics import Difference, corrected, same
from docgauge.reports.grouping import differing, grouped
from docgauge.reports.tables.leaderboard import GAPS, score_item
from docgauge.reports.tables.table import Heading, Item, Table, decimals, difference_item
from docgauge.reports.wording import counted, listed, show


@dataclass(frozen=True, eq=False)
class Change:
    model: str
    before: Column | None
    after: Column | None
    outcome: Difference | str
    """After minus before, or a word for why there is no test."""

    @property
    def column(self) -> Column:
        column = self.after or self.before
        assert column is not None
        return column

    @property
    def verdict(self) -> str:
        if isinstance(self.outcome, str):
            return self.outcome
        if not self.outcome.significant:
            return "noise"
        return "better" if self.column.gain(self.outcome.value) > 0 else "worse"


class Diff:
    """The leading metric of each task or, with `everything`, every metric."""

    def __init__(self, before: Board, after: Board, everything: bool = False) -> None:
        self._boards = (before, after)
        self._runs = [{(entry.dataset.name, entry.model) for entry in board.entries} for board in self._boards]
        sides = [
            {(c.dataset.name, c.measure): c for c in (b.columns if everything else b.leading)} for b in self._boards
        ]
        changes = [
            _change(model, old, new)
            for key in sorted(sides[0] | sides[1], key=lambda key: (key[0], key[1].order))
            for old, new in [(sides[0].get(key), sides[1].get(key))]
            for model in sorted({model for column in (old, new) if column for model in column.cells})
        ]
        tests = corrected({change: change.outcome for change in changes if isinstance(change.outcome, Difference)})
        self.changes = [replace(change, outcome=tests.get(change, change.outcome)) for change in changes]

    def tables(self) -> list[Table]:
        headings = [Heading("Model", numeric=False), Heading("Metric", numeric=False)]
        headings += [Heading("A"), Heading("B"), Heading("B - A"), Heading("", numeric=False)]
        shared = set.intersection(*self._runs)
        changed = [c for c in self.changes if c.verdict not in ("same", "n/a")]
        changed = [c for c in changed if c.verdict == "failed" or (c.column.dataset.name, c.model) in shared]
        changed.sort(key=lambda change: change.model)
        by_dataset = sorted(grouped(changed, lambda change: change.column.dataset.name).items())
        return [Table(name, name, headings, [_row(change) for change in changes]) for name, changes in by_dataset]

    def causes(self) -> list[str]:
        """The inputs that differ."""
        before, after = (grouped(board.entries, lambda e: (e.dataset.name, e.model, e.task)) for board in self._boards)
        found = []
        for key in sorted(before.keys() & after.keys()):
            old, new = _inputs(before[key]), _inputs(after[key])
            for name in differing([old, new]):
                if name in old and name in new:
                    found.append((f"{name}: {show(old[name])} → {show(new[name])}", key))
        return [
            f"{cause} ({listed(key[1] for _, key in group)} on {listed(key[0] for _, key in group)})"
            for cause, group in grouped(found, lambda pair: pair[0]).items()
        ]

    def summary(self) -> list[str]:
        counts = {verdict: len(group) for verdict, group in grouped(self.changes, lambda c: c.verdict).items()}
        counts.pop("n/a", None)
        tally = ", ".join(f"{verdict}: {count}" for verdict, count in sorted(counts.items()))
        lines = [f"{counted(sum(counts.values()), 'score')} ({tally})."]
        for side, (own, other) in zip("AB", (self._runs, self._runs[::-1]), strict=True):
            if alone := grouped(sorted(own - other), lambda run: run[0]):
                places = (f"{listed((model for _, model in runs), 4)} on {name}" for name, runs in alone.items())
                lines.append(f"Only in {side}: {'; '.join(places)}.")
        tested = [change for change in self.changes if isinstance(change.outcome, Difference)]
        if tested:
            lines.append(
                "± is the half-width of a change's 95% interval. Better and worse are significant after Holm's "
                f"correction over the {counted(len(tested), 'test')}; noise means that no change was shown."
            )
        estimates = [side.cell(c.model).estimate for c in tested for side in (c.before, c.after) if side]
        if any(estimate and estimate.seed_variance is None for estimate in estimates):
            lines.append("With one seed, a test leaves out the variation between seeds, and may take it for a change.")
        if "untested" in counts:
            lines.append("untested: one fit gives no interval, or the hardware or the kind of likelihood differs.")
        return lines


def _change(model: str, before: Column | None, after: Column | None) -> Change:
    return Change(model, before, after, _outcome(model, before, after))


def _outcome(model: str, before: Column | None, after: Column | None) -> Difference | str:
    statuses = tuple(column.cell(model).status if column else "missing" for column in (before, after))
    if before is None or after is None or statuses != ("done", "done"):
        if statuses[1] == "failed":
            return "failed"
        return "new" if statuses[1] == "done" else "gone" if statuses[0] == "done" else "n/a"
    if before.dataset.fingerprint != after.dataset.fingerprint or _target(before, model) != _target(after, model):
        return "other data"
    if before.entries[model][0].settings != after.entries[model][0].settings:
        return "other task"
    old, new = before.cell(model), after.cell(model)
    if old.estimate and new.estimate and same(old.estimate.mean, new.estimate.mean):
        return "same"
    test = compare(new, old)
    return "untested" if isinstance(test, str) else test


def _target(column: Column, model: str) -> object:
    score = column.score(column.entries[model][0])
    return score and score.details.get("target_fingerprint")


def _inputs(entries: Sequence[Entry]) -> dict[str, Any]:
    entry = entries[0]
    environment = dict(entry.fit.environment or {}) if entry.fit else {}
    return {
        "data": entry.dataset.fingerprint[:8],
        **entry.dataset.summary.get("recipe", {}),
        "seeds": len(entries),
        **{f"{entry.task}.{key}": value for key, value in entry.settings.items()},
        **model_settings(entry),
        **({"machine": machine(entry)} if environment else {}),
        **environment.get("libraries", {}),
    }


def _row(change: Change) -> list[Item]:
    def side(column: Column | None) -> Item:
        item = score_item(column, change.model) if column else Item(GAPS["missing"], muted=True)
        return replace(item, bold=False, mark="", spread="")

    test = change.outcome
    return [
        Item(change.model),
        Item(change.column.measure.heading),
        side(change.before),
        side(change.after),
        difference_item(test, decimals(change.column)) if isinstance(test, Difference) else Item(""),
        Item(change.verdict, bold=change.verdict in ("better", "worse"), muted=change.verdict == "noise"),
    ]
