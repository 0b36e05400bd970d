"""The work of one cell: tune, fit each seed, score, and enter the results in the index."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial

from docgauge.benchmark.planning import keys
from docgauge.benchmark.planning.plan import Cell, PlannedTask
from docgauge.benchmark.running.job import Job, Outcome, is_done
from docgauge.benchmark.running.schedule import Program, Step
from docgauge.benchmark.store.folder import Store, read_fit, read_scorings
from docgauge.benchmark.store.serial import Record, read_record, write_record
from docgauge.benchmark.tuning.search import Search
from docgauge.datasets.summary import summarise


@dataclass
class _Share:
    """One fit, with the seeds and tasks that it serves. A deterministic model's serves every seed."""

    job: Job
    seeds: list[int] = field(default_factory=list)
    tasks: list[PlannedTask] = field(default_factory=list)


class CellWork:
    def __init__(self, cell: Cell, store: Store) -> None:
        self.cell, self.store = cell, store
        criteria = {task.name: cell.tuned_by(task) for task in cell.tasks}
        self.searches = {each: Search(cell, each, store) for each in dict.fromkeys(criteria.values()) if each}
        self.search_for = {task: self.searches[criterion] for task, criterion in criteria.items() if criterion}
        data = cell.data
        self.summary = keys.file_name(cell.dataset, keys.digest(data.name, data.fingerprint, data.about, data.warnings))

    def program(self) -> Program:
        file = self.store.record("datasets", self.summary)
        if read_record(file, "summary") is None:
            write_record(file, {"summary": summarise(self.cell.data)})
        for search in self.searches.values():
            yield from search.run()
        shares = self._shares()
        for search in self.searches.values():
            search.discard_trials(but={share.job.name for share in shares})
        for task in self.cell.tasks:
            if (tuned := self.search_for.get(task.name)) and tuned.error:
                for seed in self.cell.seeds:
                    pointer = self._pointer(task, tuned.name) | {"error": tuned.error}
                    self.store.point(self.cell.dataset, self.cell.name, seed, {task.name: pointer})
        yield [Step(self._label(share), share.job, partial(self._enter, share)) for share in shares]

    @property
    def hopeless(self) -> bool:
        """Whether a search found nothing that trains."""
        return any(search.record and search.error for search in self.searches.values())

    def listing(self) -> Iterator[tuple[str, str, str]]:
        """For a dry run: each job, its tasks and its state."""
        place = f"{self.cell.dataset}, {self.cell.name}"
        for criterion, search in self.searches.items():
            folds = f" of {self.cell.folds} folds" if self.cell.folds else ""
            yield f"{place}, {search.size} trials{folds} for {criterion}", "", "done" if search.record else "to tune"
        for share in self._shares():
            folder = self.store.job(share.job.name)
            state = "done" if is_done(share.job, folder) else "to score" if read_fit(folder) else "to train"
            yield self._label(share), " ".join(task.name for task in share.tasks), state
        for search in (search for search in self.searches.values() if not search.record):
            tasks = " ".join(task for task in self.search_for if self.search_for[task] is search)
            yield from ((f"{place}, seed {seed}", tasks, "after tuning") for seed in self.cell.seeds)

    def _shares(self) -> list[_Share]:
        """The jobs whose parameters are known by now."""
        cell = self.cell
        shares: dict[str, _Share] = {}
        for seed in cell.seeds:
            fits: dict[Search | None, Job] = {}
            for task in cell.tasks:
                search = self.search_for.get(task.name)
                if search and (not search.record or search.error):
                    continue
                if cell.model and search not in fits:
                    fits[search] = cell.job(search.record["chosen"] if search and search.record else {}, seed)
                job = fits.get(search) or Job(task.scoring.key, None, cell.data)
                share = shares.setdefault(job.key, _Share(job))
                share.seeds += [] if seed in share.seeds else [seed]
                share.tasks += [] if task in share.tasks else [task]
        exhibits = keys.digest(cell.data.fingerprint, *keys.shown_parts(cell.shown))[:10]
        for share in shares.values():
            share.job = replace(
                share.job,
                scorings=tuple(task.scoring for task in share.tasks),
                targets={name: data for task in share.tasks for name, data in task.targets.items()},
                exhibits=exhibits if cell.suite.seeds[0] in share.seeds else "",
                shown=cell.shown,
            )
        return list(shares.values())

    def _label(self, share: _Share) -> str:
        if not self.cell.model:
            return f"{self.cell.dataset}, references for {share.tasks[0].name}"
        seeds = f"seed {share.seeds[0]}" if len(share.seeds) == 1 else "all seeds"
        return f"{self.cell.dataset}, {self.cell.name}, {seeds}"

    def _enter(self, share: _Share, outcome: Outcome) -> None:
        cell, job = self.cell, share.job
        finished = read_scorings(self.store.job(job.name))
        setup = job.model and keys.setup_key(job.model, cell.code_version, cell.data)
        by_model: dict[str, dict[str, Record]] = {}
        for task in share.tasks:
            pointer = self._pointer(task, setup or "") | {"job": job.name}
            if job.exhibits:
                pointer["exhibits"] = job.exhibits
            if (result := finished.get(task.scoring.key)) is None:
                pointer["error"] = outcome.task_errors.get(task.scoring.key) or outcome.error
            for model in [cell.name] if job.model else dict.fromkeys((result or {}).get("owners", ())):
                by_model.setdefault(model, {})[task.name] = pointer
        for seed in share.seeds:
            for model, pointers in by_model.items():
                self.store.point(cell.dataset, model, seed, pointers)
        if not cell.suite.keep_weights and finished.keys() >= {task.scoring.key for task in share.tasks}:
            self.store.discard_weights(job.name)

    def _pointer(self, task: PlannedTask, setup: str) -> Record:
        pointer = {
            "key": task.scoring.key,
            "type": task.scoring.task.name,
            "setup": keys.digest(setup, task.scoring.key)[:10],
            "fingerprint": self.cell.data.fingerprint,
            "summary": self.summary,
        }
        search = self.search_for.get(task.name)
        if search and search.record and (search.record["chosen"] or search.error):
            pointer["tuning"] = search.name
        return pointer
