"""A job as bytes, with its plugins' code inside. These pass between our own processes and are never stored."""

import inspect
import io
import pickle
import sys
import typing
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import cloudpickle

from docgauge.benchmark.planning.jobs import Job
from docgauge.benchmark.running.job import Outcome
from docgauge.catalogue.loading import Bundle, Shipment
from docgauge.catalogue.source import is_released
from docgauge.catalogue.versions import is_built_in
from docgauge.errors import InputError
from docgauge.models.registry import model_class
from docgauge.settings import Configurable


def pack(job: Job) -> bytes:
    try:
        _Packer(packed := io.BytesIO(), pickle.HIGHEST_PROTOCOL).dump(job)
    except (pickle.PicklingError, TypeError) as error:
        raise InputError(f"The job cannot be sent to a worker: {error}. Put its class in a file of its own.") from None
    return packed.getvalue()


def unpack(packed: bytes) -> Job | Outcome:
    """The job, or the failure to load its code here."""
    try:
        job: Job = pickle.loads(packed)
        if job.model:
            model_class(type(job.model))
    except Exception as error:
        return Outcome(f"The worker cannot load the job: {error}")
    return job


class _Packer(cloudpickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, type) and issubclass(value, Configurable) and not is_built_in(value):
            if shipment := Shipment.of(value):
                return Shipment.load, (_self_contained(shipment),)
            _resolve_annotations(value)
        return super().reducer_override(value)


def _self_contained(shipment: Shipment) -> Shipment:
    """A loose module beside the user's script travels like a plugin's file. A package is expected to be installed."""
    if isinstance(shipment.home, str):
        file = Path(str(sys.modules[shipment.home].__file__))
        if not is_released(file) and not file.with_name("__init__.py").exists():
            return replace(shipment, home=Bundle.of(file))
    return shipment


def _resolve_annotations(cls: type) -> None:
    # Annotations that are strings name things in a notebook's globals, which do not travel.
    with suppress(NameError):
        hints = typing.get_type_hints(cls, include_extras=True)
        cls.__annotations__ = {name: hints[name] for name in inspect.get_annotations(cls)}
