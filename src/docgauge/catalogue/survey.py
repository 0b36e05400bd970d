"""Finds out which plugins would fail to import, without paying for the large libraries that they use."""

import ast
import sys
from contextlib import redirect_stdout, suppress
from dataclasses import replace
from typing import Any

from docgauge.catalogue import Catalogue, Listing, source
from docgauge.catalogue.loading import TENSORFLOW, PluginError, certain_packages, missing_package
from docgauge.errors import InputError

_QUICK = frozenset({"docgauge", "numpy", "pydantic", "scipy", *sys.stdlib_module_names})
_SLOW = TENSORFLOW | {"gensim", "jax", "numba", "pandas", "sklearn", "torch"}


class _TooSlow(BaseException):
    """Not an Exception, so that neither a plugin's own `except` nor ours takes it for a failure."""


class _Guard:
    """Stops an import that reaches a slow library by a way that the source did not show."""

    @staticmethod
    def find_spec(name: str, path: Any = None, target: Any = None) -> None:
        if name in _SLOW:
            raise _TooSlow


def survey(catalogue: Catalogue, thorough: bool = False) -> list[Listing]:
    """The listings, each with its problem if it has one. With `thorough`, every plugin is really imported."""
    found = catalogue.listings()
    surveyed = []
    for listing in found:
        namesakes = [other for other in found if other.name == listing.name and other.identifier]
        if listing.identifier and len(namesakes) > 1:
            problem = catalogue.clash(namesakes)
        elif listing.is_built_in:
            problem = ""
        else:
            problem = listing.problem or _problem(listing, thorough)
        if listing.identifier or problem:
            surveyed.append(replace(listing, problem=problem))
    return surveyed


def _problem(listing: Listing, thorough: bool) -> str:
    packages: list[str] = []
    if listing.file and listing.file.suffix == ".py":
        own = listing.module.partition(".")[0]
        packages = [package for package in certain_packages(listing.file) if package != own]
        if absent := [package for package in packages if not source.is_installed(package)]:
            return missing_package(absent[0])
        if not listing.module:
            if raises := [node for node in source.read(listing.file).tree.body if isinstance(node, ast.Raise)]:
                return f"{ast.unparse(raises[0])} ({listing.file.name}, line {raises[0].lineno})"
            if not listing.identifier and "docgauge" not in packages:
                return ""  # A file that has nothing to do with us is never run.
    if thorough:
        return _import(listing)
    if all(package in _QUICK or package in sys.modules for package in packages):
        sys.meta_path.insert(0, _Guard)
        try:
            with suppress(_TooSlow):
                return _import(listing)
        finally:
            sys.meta_path.remove(_Guard)
    return ""


def _import(listing: Listing) -> str:
    try:
        with redirect_stdout(sys.stderr):
            listing.load()
    except InputError as error:
        return error.why if isinstance(error, PluginError) else str(error)
    return ""
