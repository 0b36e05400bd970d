"""What changed between two runs, and whether by more than noise."""

from dataclasses import dataclass, replace

from docgauge.reports.analysis.board import Board
from docgauge.reports.analysis.column import Column, compare
from docgauge.reports.analysis.inference.corrections import false_discovery
from docgauge.reports.analysis.inference.statistics import Difference, same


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
        return "better" if self.column.scale.gain(self.outcome.value) > 0 else "worse"


def changes_between(before: Board, after: Board, everything: bool) -> list[Change]:
    """In the leading metric of each task or, with `everything`, in every metric. The tests are one family."""
    earlier, later = (
        {(column.dataset.name, column.measure): column for column in (board.columns if everything else board.leading)}
        for board in (before, after)
    )
    changes = []
    for key in sorted(earlier | later, key=lambda key: (key[0], key[1].order)):
        old, new = earlier.get(key), later.get(key)
        models = {model for column in (old, new) if column for model in column.cells}
        changes += [Change(model, old, new, _outcome(model, old, new)) for model in sorted(models)]
    tests = false_discovery({change: change.outcome for change in changes if isinstance(change.outcome, Difference)})
    return [replace(change, outcome=tests.get(change, change.outcome)) for change in changes]


def _outcome(model: str, before: Column | None, after: Column | None) -> Difference | str:
    statuses = tuple(column.cell(model).status if column else "missing" for column in (before, after))
    if before is None or after is None or statuses != ("done", "done"):
        if statuses[1] == "failed":
            return "failed"
        if statuses[1] == "done":
            return "new"
        return "gone" if statuses[0] == "done" else "n/a"
    if before.dataset.fingerprint != after.dataset.fingerprint or _target(before, model) != _target(after, model):
        return "other data"
    if before.entries[model][0].settings != after.entries[model][0].settings:
        return "other task"
    old, new = before.cell(model), after.cell(model)
    if old.estimate and new.estimate and same(old.estimate.mean, new.estimate.mean):
        return "same"
    test = compare(new, old)
    return test if isinstance(test, Difference) else "untested"


def _target(column: Column, model: str) -> object:
    score = column.score(column.entries[model][0])
    return score and score.details.get("target_fingerprint")
