"""A job: one fit and the tasks that score it, with a folder that holds what is finished."""

import math
import shutil
import traceback
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from docgauge.benchmark import selection
from docgauge.benchmark.planning import keys
from docgauge.benchmark.planning.suite import Shown
from docgauge.benchmark.running import environment, exhibits, harness
from docgauge.benchmark.score import Score
from docgauge.benchmark.store.folder import CHECKPOINT, ERROR_LOG, FIT, WEIGHTS, exhibits_file, read_fit, read_scorings
from docgauge.benchmark.store.serial import Record, as_json, read_record, write_record, write_results
from docgauge.benchmark.task import Criterion, Subject, Task
from docgauge.datasets.dataset import Dataset
from docgauge.errors import DocgaugeWarning, InputError, NotApplicable, TrainingDiverged, routing_warnings
from docgauge.models.base import Model
from docgauge.models.compute.runtime import Placement, use_device
from docgauge.models.saving import load_model


@dataclass(frozen=True, eq=False)
class Scoring:
    """One task to score, by the weights of one criterion."""

    key: str
    task: Task
    criterion: Criterion


@dataclass(frozen=True, eq=False)
class Job:
    key: str
    model: Model | None
    """Not yet fitted. None for a task's supervised references, which need no model."""
    data: Dataset
    scorings: tuple[Scoring, ...] = ()
    targets: Mapping[str, Dataset] = field(default_factory=dict)
    placement: Placement = field(default_factory=Placement)
    code_version: str = ""
    exhibits: str = ""
    """The key under which to keep topics, neighbours and the like; none are kept without one."""
    shown: Shown | None = None
    checkpoint_seconds: float = 60.0

    @property
    def name(self) -> str:
        """Of its folder."""
        return keys.file_name(self.model.name if self.model else "reference", self.key)


@dataclass
class Outcome:
    """What went wrong in a job. What went right is in its folder."""

    error: str = ""
    """Why the job stopped before its end."""
    diverged: bool = False
    task_errors: dict[str, str] = field(default_factory=dict)
    """By the key of the scoring."""
    warnings: list[str] = field(default_factory=list)


def is_done(job: Job, folder: Path) -> bool:
    if job.model and read_fit(folder) is None:
        return False
    return not job.scorings or read_scorings(folder).keys() >= {scoring.key for scoring in job.scorings}


def execute(job: Job, folder: Path) -> Outcome:
    """Do whatever of `job` is not in `folder` yet. The job's model and data are used up."""
    outcome = Outcome()
    # Warnings are held back for the user, who may be at another machine.
    with routing_warnings(outcome.warnings.append), use_device(job.placement.device):
        warnings.simplefilter("always", DocgaugeWarning)
        try:
            (folder / ERROR_LOG).unlink(missing_ok=True)
            _Execution(job, folder, outcome).run()
        except (Exception, SystemExit) as error:
            outcome.error, outcome.diverged = _explain(error, folder), isinstance(error, TrainingDiverged)
    return outcome


class _Execution:
    def __init__(self, job: Job, folder: Path, outcome: Outcome) -> None:
        self.job, self.folder, self.outcome = job, folder, outcome
        finished = read_scorings(folder)
        self.pending = list({each.key: each for each in job.scorings if each.key not in finished}.values())
        self.file = folder / f"scores-{keys.digest([each.key for each in self.pending])[:10]}.json"
        self.results: dict[str, Record] = {}

    def run(self) -> None:
        if (model := self.job.model) is None:
            self._score_references()
            return
        fit, trained = read_fit(self.folder), None
        stored = self._load_subjects(model, fit) if fit else None
        if fit is None or stored is None:
            fit, trained = self._train(model)
        for scoring in self.pending if "not_applicable" in fit else ():
            self._keep(scoring, {"status": "n/a", "reason": fit["not_applicable"], "scores": []})
        wanted = () if "not_applicable" in fit else sorted({each.criterion for each in self.pending}, reverse=True)
        for criterion in wanted:
            subject = trained.subject(criterion) if trained else (stored or {})[criterion]
            self._score(replace(subject, targets=self.job.targets), criterion, fit)

    def _train(self, model: Model) -> tuple[Record, harness.Trained | None]:
        fit: Record = {"key": self.job.key, "model": model.name, "params": model.params, "curve": [], "selected": {}}
        fit |= {"cost": {}, "environment": environment.describe(self.job.placement)}
        if model.placement() != self.job.placement:
            raise InputError(f"{model.name} would run on {model.placement()} here, not on {self.job.placement}.")
        checkpoints = harness.Checkpoints(self.folder / CHECKPOINT, self.job.checkpoint_seconds)
        harness.warm_up(model, self.job.data)
        trained = None
        try:
            trained = harness.train(model, self.job.data, checkpoints)
        except NotApplicable as reason:
            fit["not_applicable"] = str(reason)
        if trained:
            fit |= {"curve": trained.curve, "selected": trained.selected, "cost": trained.cost}
            fit["weights"] = self._save_weights(trained)
        write_record(self.folder / FIT, fit | {"about": _about(model, self.job.code_version)})
        checkpoints.file.unlink(missing_ok=True)
        return fit, trained

    def _save_weights(self, trained: harness.Trained) -> dict[str, list[float]]:
        """Save each chosen set of weights as a model. Returns what `harness.probe` gives for each."""
        probes = {}
        shutil.rmtree(self.folder / WEIGHTS, ignore_errors=True)
        criteria: tuple[Criterion, ...] = ("perplexity", "precision")
        for name, criterion in {trained.selection(each) or "final": each for each in criteria}.items():
            model = trained.subject(criterion).model
            try:
                model.save(self.folder / WEIGHTS / name)
                probes[name] = harness.probe(model, self.job.data)
            except (InputError, OSError) as error:
                shutil.rmtree(self.folder / WEIGHTS / name, ignore_errors=True)
                message = f"The weights of {model.name} were not kept, so a task added later trains it again. {error}"
                warnings.warn(message, DocgaugeWarning, stacklevel=2)
        return probes

    def _load_subjects(self, model: Model, fit: Record) -> dict[str, Subject] | None:
        """The stored weights that the pending tasks need, or None unless all are there and are what was saved."""
        subjects = {}
        for criterion in () if "not_applicable" in fit else {each.criterion for each in self.pending}:
            name = selection.standing_in(fit["selected"], criterion) or "final"
            try:
                # The key vouches for the code, whose version may read differently once it has travelled.
                with warnings.catch_warnings(action="ignore", category=DocgaugeWarning):
                    loaded = load_model(self.folder / WEIGHTS / name, type(model))
                if not harness.behaves_as(loaded, self.job.data, fit["weights"][name]):
                    return None
            except Exception:  # Weights are only a cache, and a plugin's own code may fail on them in any way.
                return None
            subjects[str(criterion)] = Subject(loaded, self.job.data)
        return subjects

    def _score(self, subject: Subject, criterion: Criterion, fit: Record) -> None:
        scorings = [each for each in self.pending if each.criterion == criterion]
        here, cost = environment.describe(self.job.placement), dict(fit["cost"])
        if criterion == "precision":
            cost = _with_embedding(cost, subject)
        places = {name: here if name == "embed_seconds" else fit["environment"] for name in cost}
        machines = {name: {"hardware": at["hardware"], "threads": at["threads"]} for name, at in places.items()}
        subject = replace(subject, cost=cost, measured_on=machines)
        self._exhibit(subject, criterion)
        common = {"selection": selection.standing_in(fit["selected"], criterion), "cost": cost}
        for scoring in scorings:
            with self._guarding(scoring, common):
                scores = _checked(scoring.task.score(subject), scoring.task)
                self._keep(scoring, {"status": "done", "scores": scores, **common})

    def _score_references(self) -> None:
        for scoring in self.pending:
            with self._guarding(scoring, {}):
                found = scoring.task.reference(self.job.data)
                scores = [score for name in found for score in _checked(found[name], scoring.task)]
                owners = [name for name in found for _ in found[name]]
                here = environment.describe(self.job.placement)
                self._keep(scoring, {"status": "done", "scores": scores, "owners": owners, "environment": here})

    def _exhibit(self, subject: Subject, criterion: Criterion) -> None:
        file = exhibits_file(self.folder, self.job.exhibits, criterion)
        if not self.job.exhibits or read_record(file, "exhibits"):
            return
        try:
            if collected := exhibits.collect(subject, criterion, self.job.shown):
                write_record(file, {"exhibits": collected})
        except Exception as error:  # An illustration is not worth a score.
            message = f"The report will show no topics or neighbours for {subject.model.name}: {error}"
            warnings.warn(message, DocgaugeWarning, stacklevel=2)

    @contextmanager
    def _guarding(self, scoring: Scoring, common: Record) -> Iterator[None]:
        """A task that does not apply is finished. One that fails is not, and the others go on."""
        try:
            yield
        except NotApplicable as reason:
            self._keep(scoring, {"status": "n/a", "reason": str(reason), "scores": [], **common})
        except Exception as error:
            self.outcome.task_errors[scoring.key] = _explain(error, self.folder)

    def _keep(self, scoring: Scoring, result: Record) -> None:
        results = self.results | {scoring.key: {"task": scoring.task.name, "settings": scoring.task.params, **result}}
        write_results(self.file, results)
        self.results = results


def _with_embedding(cost: dict[str, float], subject: Subject) -> dict[str, float]:
    """The fit's cost with that of embedding test, which the tasks then reuse."""
    meter = environment.Meter()
    try:
        with meter.running():
            subject.embedding("test")
    except Exception:  # Each task that needs the embedding will say why there is none.
        return cost
    return cost | {"embed_seconds": meter.seconds, "peak_memory_mb": max(cost["peak_memory_mb"], meter.added_mb)}


def _checked(scores: Any, task: Task) -> list[Score]:
    if not isinstance(scores, list | tuple) or not all(isinstance(score, Score) for score in scores):
        raise InputError(f"The task {task.name} must return a list of Score objects.")
    if len({(score.metric, score.target) for score in scores}) < len(scores):
        raise InputError(f"The task {task.name} returned two scores for one metric.")
    for score in scores:
        floats = [array for array in map(np.asarray, score.documents.values()) if array.dtype.kind == "f"]
        if not math.isfinite(score.value) or not all(np.isfinite(array).all() for array in floats):
            raise TrainingDiverged(f"The {score.metric} of the task {task.name} is not finite.")
    return [replace(score, value=float(score.value), details=as_json(score.details)) for score in scores]


def _about(model: Model, code_version: str) -> Record:
    return {
        "description": (type(model).__doc__ or "").strip().partition("\n")[0],
        "citation": model.citation,
        "pretrained": model.pretrained,
        "deterministic": model.deterministic,
        "likelihood_kind": model.likelihood_kind,
        "code_version": code_version,
    }


def _explain(error: BaseException, folder: Path) -> str:
    """One line for the tables. The traceback of an unexpected error goes to the job's log."""
    if isinstance(error, InputError | TrainingDiverged):
        return str(error)
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        with (folder / ERROR_LOG).open("a", encoding="utf-8", errors="backslashreplace") as log:
            traceback.print_exception(error, file=log)
    return f"{type(error).__name__}: {' '.join(str(error).split())[:500]}".removesuffix(": ")
