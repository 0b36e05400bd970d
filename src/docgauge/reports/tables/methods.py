"""The paragraph on the experimental set-up, written from what ran, and its bibliography."""

import re
from collections.abc import Callable, Sequence

from docgauge.reports.analysis.board import Board
from docgauge.reports.analysis.column import machine
from docgauge.reports.analysis.inference.bootstrap import RESAMPLES
from docgauge.reports.analysis.metrics import Measure
from docgauge.reports.analysis.separation import own_recipe
from docgauge.reports.grouping import grouped
from docgauge.reports.tables.reasons import machine_name
from docgauge.reports.wording import assignments, counted, listed

_ENTRY = re.compile(r"^\s*@\w+\s*\{\s*([^\s,{}%\\]+)\s*,", re.MULTILINE)


def bibliography(board: Board, escape: Callable[[str], str]) -> dict[str, str]:
    """BibTeX by key, for every model and corpus that has a citation. One in plain text goes through `escape`."""
    citations = [*(_model_citation(board, m) for m in board.by_model), *_dataset_citations(board).values()]
    return {key: entry for citation in citations for key, entry in _entries(citation, escape).items()}


def paragraph(board: Board, escape: Callable[[str], str], cite: Callable[[Sequence[str]], str]) -> str:
    """In any format: `escape` gets all text, and `cite` the keys of each citation."""

    def names(citations: dict[str, str]) -> str:
        # Variants of one model share a citation, which stands after the first.
        first = {citation: name for name, citation in reversed(citations.items())}
        keys = {name: list(_entries(text, str)) if first[text] == name else [] for name, text in citations.items()}
        return listed(escape(name) + (cite(keys[name]) if keys[name] else "") for name in keys)

    models = {m: _model_citation(board, m) for m in board.by_model if not board.is_a(m, "supervised")}
    opening = (
        f"We {'compare' if len(models) > 1 else 'evaluate'} {names(models)} on {names(_dataset_citations(board))}."
    )
    rest = [*_recipes(board), *_tasks(board), *_selection(board), *_seeds(board), *_traits(board), *_machines(board)]
    return " ".join([opening, *map(escape, rest)])


def _model_citation(board: Board, model: str) -> str:
    return next((fit.about.citation for fit in board.fits(model) if fit.about.citation), "")


def _dataset_citations(board: Board) -> dict[str, str]:
    return {name: str(info.summary.get("citation") or "") for name, info in board.datasets.items()}


def _entries(citation: str, escape: Callable[[str], str]) -> dict[str, str]:
    starts = list(_ENTRY.finditer(citation))
    if citation.strip() and not starts:
        key = "-".join(re.findall(r"[a-z0-9]+", citation.lower())[:8]) or "source"
        return {key: f"@misc{{{key},\n  key = {{{key}}},\n  note = {{{escape(' '.join(citation.split()))}}}\n}}"}
    ends = [*(start.start() for start in starts[1:]), len(citation)]
    return {start[1]: citation[start.start() : end].strip() for start, end in zip(starts, ends, strict=False)}


def _recipes(board: Board) -> list[str]:
    def describe(name: str) -> str:
        summary = board.datasets[name].summary
        recipe = summary.get("recipe", {})
        parts = [
            f"a vocabulary of {summary['vocabulary_size']:,} words" if "vocabulary_size" in summary else "",
            "stop words removed" if recipe.get("stop_words") else "",
            {"log": "log counts", "raw": "raw counts"}.get(recipe.get("counts"), ""),
        ]
        return listed(filter(None, parts))

    fitted = [entry for entry in board.entries if entry.fit and not entry.fit.about.supervised]
    of_text = sorted({entry.model for entry in fitted if entry.fit and entry.fit.about.reads == "text"})
    read_as_words = {entry.dataset.name for entry in fitted if entry.model not in of_text}
    recipes = grouped((name for name in board.datasets if name in read_as_words or not of_text), describe)
    sentences = [f"For {listed(names)} we use {recipe}." for recipe, names in recipes.items() if recipe]
    own = [entry for entry in fitted if entry.reread and entry.status == "done" and entry.model not in of_text]
    by_recipe = grouped(own, lambda entry: (assignments(own_recipe(entry)), entry.model))
    users = grouped(by_recipe, lambda key: (key[0], listed(entry.dataset.name for entry in by_recipe[key])))
    for (recipe, datasets), keys in sorted(users.items()):
        sentences.append(f"On {datasets} we depart from it for {listed(model for _, model in keys)}, with {recipe}.")
    if of_text:
        sentences.append(f"We give {listed(of_text)} the raw texts{' instead' if sentences else ''}.")
    return sentences


def _tasks(board: Board) -> list[str]:
    tasks = dict.fromkeys(measure.info.phrase or f"the task {measure.info.name}" for measure in board.measures)
    return [f"Models are trained without labels and scored by: {'; '.join(tasks)}."] if tasks else []


def _selection(board: Board) -> list[str]:
    sentences = []
    tuned = [(entry.model, entry.tuning) for entry in board.entries if entry.tuning]
    for (trials, folds), group in sorted(grouped(tuned, lambda pair: (len(pair[1].trials), pair[1].folds)).items()):
        where = f"by {folds}-fold cross-validation on the training split" if folds else "on the dev split"
        models = listed(sorted(model for model, _ in group))
        sentences.append(f"Hyper-parameters of {models} were chosen {where}, from {counted(trials, 'trial')} each.")
    if versions := listed(sorted(tuning.optuna for _, tuning in tuned if tuning.optuna)):
        sentences.append(f"Trials were drawn by Optuna {versions}.")
    untuned = [model for model in board.by_model if model not in dict(tuned) and not board.is_a(model, "supervised")]
    if untuned:
        sentences.append(f"No search was run for {listed(untuned) if tuned else 'any model’s hyper-parameters'}.")
    stopped = [e for e in board.entries if e.fit and e.status == "done" and e.selection in e.fit.selected]
    quality = {measure.task for measure in board.measures if not measure.is_cost}
    criteria = sorted(grouped((entry for entry in stopped if entry.task in quality), lambda e: e.selection).items())
    uses = [
        f"dev {board.criteria[name].title or name} for {listed(sorted(e.task for e in own))}" for name, own in criteria
    ]
    if uses:
        sentences.append(f"Models that train in passes keep the weights with the best {', and '.join(uses)}.")
    return sentences


def _seeds(board: Board) -> list[str]:
    counts = {cell.seeds for column in board.leading for cell in column.cells.values() if cell.estimate}
    if not counts:
        return []
    if counts == {1}:
        seeds = "Each score comes from one seed, so its 95% interval covers the sampling of test documents alone"
    else:
        span = " to ".join(dict.fromkeys(map(str, (min(counts), max(counts)))))
        seeds = (
            f"Each score is the mean over {span} seeds. Its 95% interval adds a Student's t term for the seeds to "
            "the bootstrap variance over test documents"
        )
    return [
        f"{seeds} (exact for means, else from {RESAMPLES:,} resamples).",
        "Models are compared on the same resampled documents, and the false discovery rate over all pairs in a table "
        "column is held to 5% (Benjamini and Hochberg, 1995). A rank is the range of positions that the evidence "
        "leaves open. A model counts as being as good as the best if none is significantly better and its score is "
        f"within the metric's margin of the best{_margins(board)}.",
    ]


def _margins(board: Board) -> str:
    measures = dict.fromkeys(column.measure for column in board.leading if not column.measure.is_cost)

    def margin(measure: Measure) -> str:
        declared = measure.declared
        return f"{100 * declared.margin:g}%" if declared.relative else f"{declared.margin:g}"

    groups = sorted(grouped(measures, margin).items(), key=lambda item: -len(item[1]))
    exceptions = [f"{size} for {listed(measure.title for measure in group)}" for size, group in groups[1:]]
    return f" ({'; '.join([groups[0][0], *exceptions])})" if groups else ""


def _traits(board: Board) -> list[str]:
    templates = {
        "deterministic": "Deterministic models ({}) are fitted once.",
        "pretrained": "Pretraining on outside data was used by {}.",
        "supervised": "As a supervised reference, which is not ranked, we add {}.",
    }
    found = {trait: [model for model in board.by_model if board.is_a(model, trait)] for trait in templates}
    found["deterministic"] = [model for model in found["deterministic"] if model not in found["supervised"]]
    return [templates[trait].format(listed(models)) for trait, models in found.items() if models]


def _machines(board: Board) -> list[str]:
    fitted = [entry for entry in board.entries if entry.fit and entry.fit.environment]
    versions = {e.fit.environment.libraries.get("docgauge", "") for e in fitted if e.fit and e.fit.environment}
    tool = f"docgauge {listed(sorted(versions - {''}))}".strip()
    machines = sorted({machine_name(machine(entry)) for entry in fitted})
    return [f"The experiments ran with {tool} on {'; and '.join(machines)}."] if fitted else []
