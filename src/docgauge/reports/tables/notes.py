"""What a reader must know to read the tables rightly."""

import re
from collections.abc import Iterable, Sequence

from docgauge.reports.analysis.board import Board
from docgauge.reports.analysis.column import Column
from docgauge.reports.grouping import grouped
from docgauge.reports.tables.table import Table
from docgauge.reports.wording import counted, listed, sentence

SCORES = (
    "Mean over seeds ± the half-width of its 95% interval. Bold: the best mean. "
    "*: no model is significantly better (paired tests, Holm-corrected in each column)."
)
OVERALL = "Each task's column is the mean of a model's positions by score on the datasets."
PLACE = "Place: the same mean over positions by score alone, without tests."
FEW_SEEDS = (
    "So few seeds make the tests cautious: a shared rank is no evidence that models are equal, and a model that "
    "varies between seeds is seldom shown to be worse."
)
TRAITS = {
    "pretrained": ("p", "pretrained on outside data"),
    "supervised": ("s", "a supervised reference, trained on the labels and not ranked"),
}
_KINDS = {
    "bound": "≤: from a lower bound on the likelihood, so the true perplexity is at most this.",
    "estimate": "≈: from an estimate of the likelihood, which may flatter the model.",
    "pseudo": "In parentheses: from a pseudo-likelihood, which is not comparable with the rest and not ranked.",
}
_RANK = "Rank: one plus the number of significantly better models, "
_GAP_RANK = "; a model with a gap has none. Rows are ordered by the scores."
_ERROR = "The standard error of an estimate is at most "
_GAPS = {"failed": "failed: a job failed", "n/a": "n/a: does not apply", "missing": "–: not run"}


def rank_note(columns: Sequence[Column]) -> str:
    titles = listed(column.measure.title for column in sorted(columns, key=lambda column: column.measure.order))
    if len({column.measure for column in columns}) == 1 and len(columns) > 1:
        titles = f"the datasets ({titles})"
    return f"{_RANK}{'averaged over' if len(columns) > 1 else 'in'} {titles}{_GAP_RANK}"


def legend(board: Board, models: Sequence[str], columns: Sequence[Column], scores: bool = True) -> list[str]:
    """Notes on the marks that occur among these models and columns."""
    cells = [(model, column, column.cell(model)) for column in columns for model in models]
    notes = [
        f"({letter}): {meaning}."
        for trait, (letter, meaning) in TRAITS.items()
        if any(board.is_a(model, trait) for model in models)
    ]
    notes += [f"{note}." for gap, note in _GAPS.items() if any(cell.status == gap for *_, cell in cells)]
    if lone := [m for m, _, cell in cells if cell.estimate and cell.seeds == 1 and not _is_fixed(board, m)]:
        notes.append(_one_seed(board, lone))
    if any(cell.estimate and 1 < cell.estimate.fits < 4 for *_, cell in cells):
        notes.append(FEW_SEEDS)
    if not scores:
        return notes
    notes += [note for kind, note in _KINDS.items() if any(cell.kind == kind for *_, cell in cells)]
    if errors := [error for column in columns for error in column.details("likelihood_error") if error]:
        notes.append(f"{_ERROR}{max(errors):.2g} nats a word.")
    if (covered := min((share for column in columns for share in column.details("coverage")), default=1)) < 1:
        notes.append(f"Coherence leaves out topic words that the text lacks: up to {1 - covered:.1%} of a model's.")
    if any(column.detail("floor") is not None for column in columns):
        notes.append("random words: the coherence of random word lists, which is the floor.")
    if any(_lacks_unigram(column) for column in columns):
        notes.append("Perplexity depends on the recipe: run the unigram model to give it a scale.")
    if mixed := [column.dataset.name for column in columns if not column.comparable]:
        notes.append(f"Costs on {listed(mixed)} come from different hardware or threads, and are not comparable.")
    return notes + _machines(board, columns)


def _machines(board: Board, columns: Sequence[Column]) -> list[str]:
    """Where the comparable costs were measured. Each note names the whole board's datasets, so that notes merge."""
    shown = {machine for column in columns if column.comparable for machine in column.machines}
    everywhere = {machine for column in board.columns for machine in column.machines}
    if len(everywhere) == 1:
        return [f"Costs were measured on {machine}." for machine in shown]
    datasets = {m: [c.dataset.name for c in board.columns if c.machines == {m}] for m in sorted(shown)}
    return [f"Costs on {listed(names)} were measured on {machine}." for machine, names in datasets.items()]


def merged(tables: Sequence[Table]) -> list[str]:
    """The notes of several tables, each once."""
    notes = dict.fromkeys(note for table in tables for note in table.notes)
    # Tables that are ranked by different columns say the same first and last.
    ranks = [note.removeprefix(_RANK).removesuffix(_GAP_RANK) for note in notes if note.startswith(_RANK)]
    lead = [note for note in notes if note == SCORES] + [f"{_RANK}{', or '.join(ranks)}{_GAP_RANK}"] * bool(ranks)
    errors = [note for note in notes if note.startswith(_ERROR)]
    smaller = sorted(errors, key=lambda note: float(note.removeprefix(_ERROR).split()[0]))[:-1]
    return lead + [note for note in notes if note not in (SCORES, *smaller) and not note.startswith(_RANK)]


def cautions(board: Board) -> list[str]:
    """Data warnings, failed jobs and thin evidence, for the head of a report."""
    warnings = [(name, text) for name, info in board.datasets.items() for text in info.summary.get("warnings", ())]
    notes = [
        sentence(text if text.startswith((f"{name}:", f"{name} ")) else f"{name}: {text}") for name, text in warnings
    ]

    failures = [entry for entry in board.entries if entry.status == "failed"]
    for (dataset, model, reason), group in grouped(failures, lambda e: (e.dataset.name, e.model, e.reason)).items():
        seeds = sorted({entry.seed for entry in group})
        where = f"{listed(entry.task for entry in group)}; seed{'s' * (len(seeds) > 1)} {listed(map(str, seeds))}"
        notes.append(sentence(f"{model} failed on {dataset} ({where}): {reason}"))

    setups = grouped((e for e in board.entries if e.status == "done"), lambda e: (e.dataset.name, e.model, e.task))
    mixed = [f"{model} on {name}" for (name, model, _), seeds in setups.items() if len({e.setup for e in seeds}) > 1]
    if mixed:
        notes.append(f"The seeds of {listed(mixed, 6)} differ in more than the seed: in device, kernel or an input.")

    seeds_of = [
        (cell.seeds, model)
        for column in board.leading
        for model, cell in column.cells.items()
        if cell.estimate and not _is_fixed(board, model)
    ]
    most = max((count for count, _ in seeds_of), default=0)
    for count, group_of_models in sorted(grouped(seeds_of, lambda pair: pair[0]).items()):
        models = [model for _, model in group_of_models]
        if count == 1:
            notes.append(_one_seed(board, models))
        elif count < most:
            notes.append(f"Some scores of {listed(sorted(models))} rest on {counted(count, 'seed')}, not {most}.")
    return notes


def inapplicable(board: Board) -> list[str]:
    """Why each "n/a" is one."""
    skipped = [entry for entry in board.entries if entry.status == "n/a"]
    notes = []
    for reason, group in sorted(grouped(skipped, lambda e: re.sub(r"^\S+ has no ", "", str(e.reason))).items()):
        tasks = listed(entry.task for entry in group)
        if len(lacking := sorted({str(entry.reason).split()[0] for entry in group})) > 1:
            notes.append(f"{listed(lacking)} have no {reason} ({tasks}).")
        else:
            notes.append(sentence(f"{group[0].reason} ({tasks})"))
    return notes


def unfinished(board: Board, datasets: Iterable[str]) -> list[str]:
    """Names those of a suite's datasets that have no result."""
    # Two corpora under one name have been told apart by a remark in parentheses.
    run = {part for name in board.datasets for part in (name, name.rpartition(" (")[0])}
    left = [name for name in datasets if name not in run]
    return [f"The suite has not been run on {listed(left)}."] if left else []


def _one_seed(board: Board, models: Sequence[str]) -> str:
    everyone = all(model in models or _is_fixed(board, model) for model in board.by_model)
    whose = "" if everyone else f" for {listed(sorted(models), 6)}"
    return (
        f"One seed{whose}: intervals and tests cover the choice of test documents alone. They leave out the "
        "variation between seeds, so they are too narrow."
    )


def _is_fixed(board: Board, model: str) -> bool:
    return board.is_a(model, "deterministic") or board.is_a(model, "supervised")


def _lacks_unigram(column: Column) -> bool:
    is_likelihood = any(cell.kind for cell in column.cells.values())
    return is_likelihood and column.detail("unigram") is None and not column.cell("unigram").estimate
