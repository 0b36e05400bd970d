"""One model, trained as a study would train it, and saved for use."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, cast

from docgauge.assignments import assigned
from docgauge.benchmark import selection
from docgauge.benchmark.running import harness
from docgauge.benchmark.task import Criterion
from docgauge.datasets.corpus import Corpus, Stream
from docgauge.datasets.dataset import Dataset
from docgauge.errors import InputError
from docgauge.models.base import Model
from docgauge.models.registry import model_class
from docgauge.use.search import INDEX_FILE, Library


def configure(spec: str, settings: list[str], seed: int | None) -> Model:
    """The unfitted model, with each `PARAM=VALUE` or `MODEL.PARAM=VALUE` applied."""
    cls = model_class(spec)
    seeded: dict[str, Any] = {} if seed is None else {"seed": seed}
    model = cls(**seeded | assigned(cls, spec, settings))
    model.inputs_digest()  # A missing file is refused before any data is prepared.
    return model


def require_writable(folder: Path) -> None:
    """Refuse now a folder that would lose the model after its training."""
    nearest = next(place for place in (folder, *folder.absolute().parents) if os.path.lexists(place))
    if not nearest.is_dir() or not os.access(nearest, os.W_OK | os.X_OK):
        raise InputError(f"The model cannot be saved in {folder}: {nearest} is not a folder that can be written to.")


def train_and_save(
    model: Model, data: Dataset, folder: Path, criterion: Criterion | None, index: bool
) -> Mapping[str, float]:
    """Save the weights that are best by `criterion`. Returns what is known of them: dev scores and their epoch."""
    possible = selection.criteria(model, data)
    if criterion and criterion not in possible:
        needs = "an embedding and labels" if criterion == "precision" else "a likelihood"
        raise InputError(f"Choosing by dev {criterion} needs {needs}, which {model.name} on {data.name} lacks.")
    trained = harness.train(model, data)
    wanted = criterion or next(iter(possible), "precision")
    subject = trained.subject(wanted)
    _save(model, folder)
    if index and model.can("embed"):
        Library.of_training(subject).write(folder)
    if not (chosen := trained.selection(wanted)):
        return {f"dev_{name}": best["value"] for name, best in trained.selected.items()}
    epoch = trained.selected[chosen]["epoch"]
    return next((point for point in trained.curve if point["epoch"] == epoch), {})


def stream_and_save(model: Model, stream: Stream, folder: Path) -> None:
    _save(model.fit(cast(Corpus, stream)), folder)


def _save(model: Model, folder: Path) -> None:
    model.save(folder)
    (folder / INDEX_FILE).unlink(missing_ok=True)
