"""The search for a model's hyper-parameters: the same number of trials for every model, scored without test."""

import shutil
import statistics
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np
from filelock import Timeout

from docgauge.benchmark import selection
from docgauge.benchmark.planning import keys
from docgauge.benchmark.planning.plan import Cell
from docgauge.benchmark.running.job import Job, Outcome
from docgauge.benchmark.running.schedule import Program, Step
from docgauge.benchmark.store.folder import Store, read_fit
from docgauge.benchmark.store.serial import Record, read_record, write_record
from docgauge.benchmark.task import Criterion
from docgauge.benchmark.tuning import spaces
from docgauge.benchmark.tuning.spaces import Point
from docgauge.datasets.dataset import Dataset
from docgauge.errors import InputError

VERSION = 1
"""Raised whenever a search would try other points, so that stored ones are not reused."""


class Search:
    """The tuning of one cell by one criterion."""

    def __init__(self, cell: Cell, criterion: Criterion, store: Store) -> None:
        self.cell, self.criterion, self.store = cell, criterion, store
        self.settings = cell.suite.tuning
        base = cell.job({}, self.settings.seed)
        key = keys.digest(
            VERSION, base.key, cell.space, criterion, self.settings.trials, self.settings.seed, cell.folds
        )
        self._model = base.model.name if base.model else ""
        self.name = keys.file_name(self._model, key)
        record = read_record(store.record("tuning", self.name), "trials", "chosen", "complete")
        self.record: Record | None = record if record and record["complete"] else None
        """None until the search has ended. One in which a trial failed is taken up again by the next run."""
        # What each fit scored, by the name of its job; or why it gave no score.
        self._values: dict[str, dict[str, float]] = {}
        self._errors: dict[str, str] = {}

    @property
    def size(self) -> int:
        """The number of trials: the budget, unless the space has fewer points."""
        return len(spaces.every_point(self.cell.space, self.settings.trials) or range(self.settings.trials))

    @property
    def error(self) -> str:
        """Why nothing could be chosen, unless it is that the criterion does not apply."""
        assert self.record
        reasons = [trial["error"] for trial in self.record["trials"] if "error" in trial]
        hopeless = reasons and all(trial["value"] is None for trial in self.record["trials"])
        return f"No tuning trial succeeded. The first: {reasons[0]}" if hopeless else ""

    def run(self) -> Program:
        if self.record:
            return
        self._recall()
        # Optuna is slow to import, and a finished search does not need it.
        from docgauge.benchmark.tuning.sampling import Sampler

        defaults = self.cell.create({}, 0).params
        sampler = Sampler(self.cell.space, defaults, self.criterion, self.settings.seed, self.settings.trials)
        datasets = list(cross_validation(self.cell.data, self.cell.folds)) or [self.cell.data]
        trials: list[Record] = []
        while len(trials) < self.size:
            points = sampler.ask()
            jobs = [self._jobs(point, datasets) for point in points]
            yield [
                Step(self._label(len(trials) + number, fold), job, partial(self._note, job), may_diverge=True)
                for number, own in enumerate(jobs, 1)
                for fold, job in enumerate(() if isinstance(own, str) else own, 1)
                if job.name not in self._values
            ]
            trials += map(self._trial, points, jobs)
            sampler.tell([trial["value"] for trial in trials[-len(points) :]])
        self.record = {"criterion": self.criterion, "space": self.cell.space, "seed": self.settings.seed}
        self.record |= {"folds": self.cell.folds, "trials": trials, "chosen": self._best(trials)}
        self.record["complete"] = self._errors.keys() <= self._values.keys()
        write_record(self.store.record("tuning", self.name), self.record)

    def discard_trials(self, but: set[str]) -> None:
        """Remove the folders of fits that were only trials. The record has all that the search needs of them."""
        assert self.record
        for name in {name for trial in self.record["trials"] for name in trial["fits"]} - but:
            folder = self.store.job(name)
            if folder.exists():
                with suppress(Timeout), self.store.lock(name).acquire(blocking=False):
                    if not any(folder.glob("scores-*")):
                        shutil.rmtree(folder, ignore_errors=True)

    def _recall(self) -> None:
        """Take up the fits of earlier searches: by the other criterion, with a smaller budget or in another space."""
        for file in sorted(self.store.folder.glob(f"tuning/{keys.file_name(self._model, '*')}.json")):
            for trial in (read_record(file, "trials") or {"trials": []})["trials"]:
                self._values |= trial["fits"]
                self._errors |= {name: trial["error"] for name in trial["fits"] if "error" in trial}

    def _jobs(self, point: Point, datasets: Sequence[Dataset]) -> list[Job] | str:
        """A job for each fold, or why the model refuses this combination."""
        try:
            self.cell.create(point, 0)
        except InputError as error:
            return str(error)
        return [self.cell.job(point, self.settings.seed, data) for data in datasets]

    def _label(self, trial: int, fold: int) -> str:
        label = f"{self.cell.dataset}, {self.cell.name}, trial {trial} of {self.size} for {self.criterion}"
        return f"{label}, fold {fold}" if self.cell.folds else label

    def _note(self, job: Job, outcome: Outcome) -> None:
        fit = read_fit(self.store.job(job.name))
        if fit or outcome.diverged:
            self._values[job.name] = {name: best["value"] for name, best in fit["selected"].items()} if fit else {}
        if not fit:
            self._errors[job.name] = outcome.error

    def _trial(self, point: Point, jobs: list[Job] | str) -> Record:
        if isinstance(jobs, str):
            return {"params": point, "value": None, "fits": {}, "error": jobs}
        fits = {job.name: self._values[job.name] for job in jobs if job.name in self._values}
        values = [fits[job.name][self.criterion] for job in jobs if self.criterion in fits.get(job.name, ())]
        if len(values) == len(jobs):
            return {"params": point, "value": statistics.fmean(values), "fits": fits}
        errors = [self._errors[job.name] for job in jobs if job.name in self._errors]
        return {"params": point, "value": None, "fits": fits} | ({"error": errors[0]} if errors else {})

    def _best(self, trials: Sequence[Record]) -> Point:
        """The first of the best trials."""
        best: Record = {"params": {}, "value": None}
        for trial in trials:
            if trial["value"] is not None and (
                best["value"] is None or selection.better(self.criterion, trial["value"], best["value"])
            ):
                best = trial
        return best["params"]


def cross_validation(data: Dataset, folds: int) -> Iterator[Dataset]:
    """`data` with each part of train in turn as its dev split. The parts are stratified, and fixed by the data."""
    order = np.random.default_rng(0).permutation(len(data.train))
    if data.labels:
        order = np.array(sorted(order, key=data.labels.train.__getitem__))
    for fold in range(folds):
        held = np.zeros(len(order), bool)
        held[order[fold::folds]] = True
        labels = data.labels and replace(data.labels, train=data.labels.train[~held], dev=data.labels.train[held])
        yield replace(data, train=data.train.take(~held), dev=data.train.take(held), labels=labels)
