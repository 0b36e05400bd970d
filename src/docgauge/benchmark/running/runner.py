"""Carries out a request: plans it, runs what is missing, and leaves scores.csv up to date."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

from docgauge.benchmark.planning.plan import Request, plan
from docgauge.benchmark.running.executors import Executor, Resources, open_executor
from docgauge.benchmark.running.schedule import Scheduler, Tally
from docgauge.benchmark.running.work import Work
from docgauge.benchmark.store.folder import Store
from docgauge.benchmark.store.reading import read_entries, recorded_defaults
from docgauge.benchmark.store.scores_csv import write_scores
from docgauge.catalogue import use_study
from docgauge.errors import DocgaugeWarning
from docgauge.models.compute.runtime import use_device


def run(request: Request, resources: Resources, store: Store) -> Tally:
    """Whatever stops this, each job that had finished is in `store`."""
    with _planned(request, resources, store) as (work, executor):
        store.create()
        if request.content:
            store.keep_suite(request.content)
        scheduler = Scheduler(store, executor)
        try:
            scheduler.run([each.program() for each in work])
        except BaseException:
            with suppress(OSError), warnings.catch_warnings(action="ignore", category=DocgaugeWarning):
                write_scores(read_entries([store.folder]), store.folder)
            raise
        store.pack()
    scheduler.tally.failed += [f"{each.place}, tuning" for each in work if each.hopeless]
    return scheduler.tally


def dry_run(request: Request, resources: Resources, store: Store) -> list[tuple[str, str, str]]:
    """Each job with its tasks and its state. Nothing is trained or written."""
    with _planned(request, resources, store) as (work, _):
        return [line for each in work for line in each.listing()]


@contextmanager
def _planned(request: Request, resources: Resources, store: Store) -> Iterator[tuple[list[Work], Executor]]:
    request = replace(request, recorded=recorded_defaults(store))
    executor = open_executor(resources, request.suite.time_limit)
    try:
        with use_study(request.study), use_device(executor.device):
            yield [Work(pairing, store) for pairing in plan(request)], executor
    finally:
        executor.close()
