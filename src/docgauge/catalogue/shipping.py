"""A class in a form that a worker can load, whatever its working directory or machine."""

from dataclasses import dataclass
from importlib import import_module
from typing import Any

from docgauge.catalogue import source
from docgauge.catalogue.loading import Bundle, bundle_of, importing, quieten_tensorflow
from docgauge.catalogue.versions import is_built_in, is_importable


@dataclass(frozen=True)
class Shipment:
    """Picklable. A plugin's file travels inside it; a package must be installed where it arrives."""

    home: Bundle | str
    identifier: str
    name: str

    def load(self) -> Any:
        with importing(self.name, self.home.file if isinstance(self.home, Bundle) else None):
            if isinstance(self.home, Bundle):
                module = self.home.load()
            else:
                if not self.home.startswith("docgauge.") and (file := source.locate(self.home)):
                    quieten_tensorflow(file)
                module = import_module(self.home)
            cls = getattr(module, self.identifier)
        cls.name = self.name  # An entry point may have renamed it.
        return cls


def ship(cls: Any) -> Shipment | None:
    """None for a class that no file holds, as in a notebook: that one has to travel by value."""
    if not is_built_in(cls) and not is_importable(cls):
        return None
    bundle = bundle_of(cls)
    return Shipment(bundle or cls.__module__, cls.__qualname__, cls.name)
