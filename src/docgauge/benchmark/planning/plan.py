"""From what was asked for to a checked list of work. Every fault of the input is raised here, before any training."""

import functools
import itertools
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from docgauge.assignments import typed
from docgauge.benchmark import metric
from docgauge.benchmark.criterion import Criterion
from docgauge.benchmark.planning import defaults, keys, recipes, reruns, sweeps, variants
from docgauge.benchmark.planning.jobs import Pairing, PlannedTask
from docgauge.benchmark.planning.request import Request, Wanted
from docgauge.benchmark.planning.suite import Adjustment, DatasetItem, ModelItem, Shown, TaskItem
from docgauge.benchmark.planning.variants import DatasetVariant, Named, Variant
from docgauge.benchmark.registry import SHARED_CRITERIA, create_criterion, task_class
from docgauge.benchmark.task import Task
from docgauge.benchmark.tuning.spaces import Space, read_space
from docgauge.catalogue import use_study
from docgauge.catalogue.inputs import inputs_digest
from docgauge.catalogue.versions import code_version
from docgauge.datasets.dataset import Dataset
from docgauge.errors import DocgaugeWarning, InputError, unknown
from docgauge.models.base import Model
from docgauge.models.registry import model_class


def plan(request: Request) -> list[Pairing]:
    """The pairings of this request's shard, a dataset at a time."""
    pairings = list(_Planner(request).pairings())
    if not pairings:
        raise InputError("There is nothing to run: the suite allows none of these models and tasks on these datasets.")
    index, count = request.shard
    if count == 1:
        return pairings
    return [part for pairing in pairings for part in _parts(pairing)][(index - 1) % count :: count]


def outline(request: Request) -> tuple[list[str], list[str], dict[str, list[str]]]:
    """The models, datasets and tasks of a whole suite, as tables name them; each task with the datasets it is for."""
    with use_study(request.study):
        planner = _Planner(Request(request.suite, request.study, options=request.options))
    scope = {
        task.name: [each.name for each in planner.datasets if planner.allows(task.item.datasets, each)]
        for task in planner.tasks
    }
    return [each.name for each in planner.models], [each.name for each in planner.datasets], scope


def declared_metrics(request: Request, name: str) -> set[str]:
    """Those of the suite's task of that name, by the suite's settings or by this run's."""
    with use_study(request.study):
        planner = _Planner(Request(request.suite, request.study, options=request.options))
        variant = next(each for each in planner.tasks if each.name == name)
        as_run = replace(variant, overrides={**request.params.get(variant.base, {}), **request.params.get(name, {})})
        infos = [metric.declared(planner._task(each)) for each in (variant, as_run)]
    return {each.name for info in infos for each in info.metrics}


def _parts(pairing: Pairing) -> list[Pairing]:
    """The smallest pieces of a pairing that share no fit, so that no two shards do the same work."""
    if not pairing.varies_by_seed or any(map(pairing.tuned_by, pairing.tasks)):
        return [pairing]
    return [replace(pairing, seeds=(seed,)) for seed in pairing.seeds]


class _Planner:
    def __init__(self, request: Request) -> None:
        self.suite, self.study, self.recorded = request.suite, request.study, request.recorded
        # Taken once, since the version of a notebook's class follows globals that a fit may change.
        self.code_version: Callable[[type], str] = functools.cache(code_version)
        self.model_class: Callable[[Any], type[Model]] = functools.cache(model_class)
        self.all_datasets, self.datasets = _choose(
            "dataset",
            self.suite.datasets,
            request.datasets,
            defaults.DATASETS,
            lambda item: [
                variants.dataset_variant(self._with_options(item, request.options), self.study, self.recorded)
            ],
            lambda name, spec: DatasetItem(name=name, source=spec),
        )
        self.all_models, self.models = _choose(
            "model",
            self.suite.models,
            request.models,
            defaults.MODELS,
            variants.model_variants,
            lambda name, spec: ModelItem(name=name, model=spec),
        )
        _, self.tasks = _choose(
            "task",
            self.suite.tasks,
            request.tasks,
            defaults.TASKS,
            lambda item: [variants.task_variant(item)],
            lambda name, spec: TaskItem(name=name, task=spec),
        )
        self.criteria: dict[Any, Criterion] = {}
        self.criterion_versions: dict[str, str] = {}
        self.shared_criteria = tuple(map(self._criterion, SHARED_CRITERIA))
        self.tuning_criteria = tuple(map(self._criterion, self.suite.tuning.criteria or ()))
        self.request, self.sweep = request, request.sweep
        self.draw = functools.cache(sweeps.drawn)
        self._check_restrictions()
        self._override(request.params)
        self.outside_targets: dict[tuple[Any, ...], Dataset] = {}

    def pairings(self) -> Iterator[Pairing]:
        # Names and parameters come first: they are checked in an instant, and a corpus may need downloading.
        tasks = {variant.name: self._task(variant) for variant in self.tasks}
        settings = {
            (dataset.name, model.name): [(each, *self._settings(each, dataset)) for each in self._swept(model, dataset)]
            for dataset, model in itertools.product(self.datasets, self.models)
            if self.allows(dataset.item.models, model) and self.allows(model.item.datasets, dataset)
        }
        for dataset in self.datasets:
            allowed = [each for each in self.tasks if self.allows(each.item.datasets, dataset)]
            models = [model for model in self.models if (dataset.name, model.name) in settings]
            if self.request.tasks is None and not self.suite.tasks and models:
                allowed = [each for each in allowed if defaults.suits(each.name, dataset.data)]
            if self.request.models is None and not self.suite.models:
                models = [each for each in models if defaults.suits(each.name, dataset.data)]
            if not (allowed and models):
                continue
            planned = {each.name: self._planned(each, tasks[each.name], dataset) for each in allowed}
            common = Pairing(
                self.suite,
                dataset.name,
                dataset.data,
                dataset.by_recipe,
                tasks=(),
                seeds=tuple(self.suite.seeds),
                shared_criteria=self.shared_criteria,
                tuning_criteria=self.tuning_criteria,
                criterion_versions=self.criterion_versions,
                shown=_shown(dataset),
                draw=self.draw,
            )
            has_rows = False
            for model in models:
                own = [each for each in allowed if self.allows(each.item.models, model)]
                scored = replace(common, tasks=tuple(planned[each.name] for each in own))
                for variant, params, space in settings[dataset.name, model.name]:
                    has_rows |= not (variant.variation and variant.variation.swept)
                    if own and _has_documents_for(variant, dataset):
                        rerun = reruns.rerun(self.request, variant, dataset, own)
                        yield self._pairing(replace(scored, rerun=rerun), variant, params, space)
            referring = [_for_references(each) for each in planned.values() if _has_references(each.task)]
            if referring and has_rows:
                yield replace(common, tasks=tuple(referring))

    def _swept(self, model: Variant[ModelItem], dataset: DatasetVariant) -> list[Variant[ModelItem]]:
        """The variants of a model that run on a dataset, the plain one among them if it does."""
        points: list[dict[str, Any]] = [] if self.sweep else [{}]
        for sweep in [self.sweep] if self.sweep else self.suite.sweeps:
            grids = [grid for name, grid in sweep.grid.items() if self.allows([name], model)]
            # On the command line a size is for every model, and a grid for the one that it names.
            is_meant = bool(grids) or not sweep.grid or sweep.models is not None or sweep is self.sweep
            if is_meant and self.allows(sweep.models, model) and self.allows(sweep.datasets, dataset):
                grid = {name: values for each in grids for name, values in each.items()}
                added = sweeps.points(self.model_class(model.spec), grid, sweep.train_size)
                points += [point for point in added if point not in points]
        return [variants.at_point(model, point) for point in points]

    def _pairing(self, common: Pairing, model: Variant[ModelItem], params: dict[str, Any], space: Space) -> Pairing:
        cls, folds = self.model_class(model.spec), model.item.folds or 0
        pairing = replace(common, name=model.name, model=cls, code_version=self.code_version(cls), params=params)
        pairing = replace(pairing, space=space, folds=folds, variation=model.variation)
        if folds > (pairing.train_size or len(common.data.train)):
            raise InputError(f"{common.dataset} has too few training documents for the {folds} folds of {model.name}.")
        # This reads the files that the parameters name and each recipe's data, and looks for the device.
        pairing.job({}, 0, pairing.tasks[0].criterion)
        # A recipe that no search will try is not read, since its warnings would be about nothing.
        for _, searched in filter(None, map(pairing.tuned_by, pairing.tasks)):
            for name, axis in recipes.options_among(searched).items():
                for value in axis.get("values", ()):
                    pairing.data_for({recipes.PREFIX + name: value})
        return pairing

    def _settings(self, model: Variant[ModelItem], dataset: DatasetVariant) -> tuple[dict[str, Any], Space]:
        """The fixed parameters of a model on a dataset, and the space of the others."""
        cls, item = self.model_class(model.spec), model.item
        values = recipes.flattened(cls, model.values)
        if stated := sorted(recipes.flattened(cls, item.space or {}).keys() & values.keys()):
            raise InputError(f"{model.name}: {stated[0]!r} is fixed, so it cannot also be in `space`.")
        here = next((item.on[name] for name in item.on if self.allows([name], dataset)), Adjustment())
        params = {name: value for name, value in values.items() if name not in recipes.flattened(cls, here.space or {})}
        params |= recipes.flattened(cls, here.params) | recipes.flattened(cls, typed(cls, model.overrides))
        if "seed" in params:
            raise InputError(f"{model.name}: the seed is not set as a parameter. Use --seeds, or `seeds` in a suite.")
        recipes.check(recipes.options_among(params))
        unfitted, given = cls(**recipes.without_recipe(params)), item.space if here.space is None else here.space
        declared = unfitted.search_space if given is None else given
        if not self.suite.tuning.trials and declared is cls.search_space:
            return params, {}
        axes = recipes.flattened(cls, declared)
        if given != {} and unfitted.reads != "text" and not unfitted.trained_elsewhere:
            axes = {recipes.PREFIX + option: axis for option, axis in self.suite.tuning.recipe.items()} | axes
        return params, read_space(cls, {name: axis for name, axis in axes.items() if name not in params})

    def _task(self, variant: Variant[TaskItem]) -> Task:
        cls = task_class(variant.spec)
        return cls(**variant.values | typed(cls, variant.overrides))

    def _planned(self, variant: Variant[TaskItem], task: Task, dataset: DatasetVariant) -> PlannedTask:
        targets = {name: self._target(name, dataset) for name in task.datasets()}
        criterion = self._criterion(variant.item.selection or task.selection_on(dataset.data))
        read = keys.task_key(task, self.code_version(type(task)), dataset.data, targets)
        # Words are looked up while a fit is scored, so other words must bring that about again.
        key = keys.digest(read, criterion.name, *keys.shown_parts(dataset.item.show))
        return PlannedTask(variant.name, key, task, criterion, targets)

    def _criterion(self, spec: Any) -> Criterion:
        """One object for each, however often and in whichever way it is named."""
        if spec not in self.criteria:
            criterion = create_criterion(spec)
            version = self.code_version(type(criterion)) + inputs_digest(criterion)
            if self.criterion_versions.setdefault(criterion.name, version) != version:
                raise InputError(f"Two dev criteria are named {criterion.name!r}. Give one another `name`.")
            self.criteria[spec] = self.criteria.setdefault(criterion.name, criterion)
        return self.criteria[spec]

    def _target(self, name: str, source: DatasetVariant) -> Dataset:
        for variant in self.all_datasets:
            if variant.name == name:
                return variant.data
        # The folder does not record a target's defaults, so it goes by those of the dataset that is trained on.
        recorded = self.recorded.get(source.name, {})
        place = (name, repr(recorded))
        if place not in self.outside_targets:
            item = DatasetItem(name=name, source=name)
            self.outside_targets[place] = variants.dataset_variant(item, self.study, {name: recorded}).data
        return self.outside_targets[place]

    def allows(self, names: Sequence[str] | None, variant: Variant[ModelItem] | DatasetVariant) -> bool:
        if names is None:
            return True
        if isinstance(variant, DatasetVariant):
            return variant.name in variants.names_among("dataset", names, self.all_datasets)
        return variant.name in variants.names_among("model", names, self.all_models)

    def _check_restrictions(self) -> None:
        """A misspelt name must be refused even where this run would never consult it."""
        for sweep in self.suite.sweeps:
            variants.names_among("model", sweep.grid, self.all_models)
        for name in self.sweep.grid if self.sweep else ():
            if not variants.matching(name, self.models):
                raise unknown("model in this run:", name, [each.name for each in self.models])
        for item in (*self.suite.datasets, *self.suite.models, *self.suite.tasks, *self.suite.sweeps):
            datasets = [*(getattr(item, "datasets", None) or ()), *getattr(item, "on", ())]
            if selection := getattr(item, "selection", None):
                self._criterion(selection)
            variants.names_among("dataset", datasets, self.all_datasets)
            variants.names_among("model", getattr(item, "models", None) or (), self.all_models)

    def _override(self, params: Mapping[str, Mapping[str, Any]]) -> None:
        settable: list[Variant[Any]] = [*self.models, *self.tasks]
        for name, values in params.items():
            if not (found := variants.matching(name, settable)):
                raise unknown("model or task in this run:", name, [each.name for each in settable])
            for variant in found:
                variant.overrides |= values

    @staticmethod
    def _with_options(item: DatasetItem, options: Mapping[str, Any]) -> DatasetItem:
        return item.model_copy(update={"options": item.options | dict(options)})


def _has_references(task: Task) -> bool:
    """A task may also have a setting of that name."""
    return callable(task.reference) and type(task).reference is not Task.reference


def _for_references(planned: PlannedTask) -> PlannedTask:
    """They have a version of their own, so that a new one scores no model again."""
    version = planned.task.reference_version
    return planned if version == 1 else replace(planned, key=keys.digest(planned.key, version))


def _has_documents_for(model: Variant[ModelItem], dataset: DatasetVariant) -> bool:
    size = model.variation.train_size if model.variation else None
    if size is None or size < len(dataset.data.train):
        return True
    message = (
        f"{dataset.name} has {len(dataset.data.train):,} training documents, so the size {size:,} is left out. "
        'The size "all" stands for the whole split.'
    )
    warnings.warn(message, DocgaugeWarning, stacklevel=2)
    return False


def _shown(dataset: DatasetVariant) -> Shown | None:
    shown = dataset.item.show
    for word in (*shown.neighbors, *shown.topics) if shown else ():
        if word not in dataset.data.train.vocabulary:
            raise InputError(f"{dataset.name} cannot show the word {word!r}, which is not in its vocabulary.")
    return shown


def _choose(
    kind: str,
    items: Sequence[Any],
    wanted: Wanted,
    otherwise: Sequence[str],
    expand: Callable[[Any], Sequence[Named]],
    itemise: Callable[[str | None, Any], Any],
) -> tuple[list[Named], list[Named]]:
    """Every variant that a restriction may name, and those to run: the suite's, narrowed to or joined by `wanted`."""
    listed = variants.distinct(kind, [variant for item in items for variant in expand(item)])
    if wanted is None and listed:
        return listed, listed
    wanted = otherwise if wanted is None else wanted
    chosen: list[Named] = []
    for name, spec in wanted.items() if isinstance(wanted, Mapping) else ((None, spec) for spec in wanted):
        known = variants.matching(spec, listed) if name is None and isinstance(spec, str) else []
        chosen += [variant for variant in known or expand(itemise(name, spec)) if variant not in chosen]
    if not chosen:
        raise InputError(f"The list of {kind}s is empty.")
    everything = variants.distinct(kind, [variant for variant in chosen if variant not in listed], listed)
    return everything, chosen
