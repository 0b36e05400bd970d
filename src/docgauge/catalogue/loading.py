"""Imports a plugin's file, here or on another machine, and says why one cannot be imported."""

import hashlib
import sys
import tempfile
import traceback
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec
from pathlib import Path
from types import ModuleType
from typing import Any

from docgauge.catalogue import source
from docgauge.errors import InputError

PACKAGE_PREFIX = "_docgauge_plugin_"
TENSORFLOW = frozenset({"tensorflow", "keras", "tf_keras"})

# What to install, where that is not the name that is imported.
_DISTRIBUTIONS = {
    **dict.fromkeys(("huggingface_hub", "onnxruntime", "tokenizers"), "'docgauge[encoder]'"),
    "bs4": "beautifulsoup4",
    "cv2": "opencv-python",
    "faiss": "faiss-cpu",
    "PIL": "pillow",
    "sentence_transformers": "sentence-transformers",
    "umap": "umap-learn",
    "yaml": "pyyaml",
}


@dataclass(frozen=True)
class Bundle:
    """A plugin's file with the neighbours that it imports, as they were when read. It can be sent to a worker."""

    file: Path
    contents: Mapping[str, bytes]
    """By path from the folder of `file`."""
    packages: frozenset[str]
    """All that these files import, at the top or inside a function."""

    @classmethod
    def of(cls, file: Path) -> "Bundle":
        file = file.resolve()
        paths = source.neighbours(file)
        contents = {path.relative_to(file.parent).as_posix(): path.read_bytes() for path in paths}
        return cls(file, contents, frozenset(each.package for path in paths for each in _imports(path)))

    @property
    def digest(self) -> str:
        """Of the code alone, wherever it lies."""
        return hashlib.sha256(repr(sorted(self.contents.items())).encode()).hexdigest()[:16]

    def load(self) -> ModuleType:
        """Run the file once for each content, in a package of its own, so that it hides no installed module."""
        package = PACKAGE_PREFIX + hashlib.sha256(f"{self.file}{self.digest}".encode()).hexdigest()[:16]
        name = f"{package}.{self.file.stem.replace('.', '_')}"
        if any(_stamp(file) != stamp for file, stamp in _read_by.get(package, {}).items()):
            self._forget(package)
        if name in sys.modules:
            return sys.modules[name]
        file = self._on_disk()
        _admit_neighbours(file, self)
        parent = sys.modules[package] = module_from_spec(ModuleSpec(package, None, is_package=True))
        parent.__path__ = [str(file.parent)]
        module = sys.modules[name] = module_from_spec(ModuleSpec(name, None, origin=str(file)))
        module.__file__ = str(file)
        _bundles[package] = self
        try:
            quieten_tensorflow(file)
            # Compiled from the bytes that were hashed: cached bytecode can miss an edit made within a second.
            exec(compile(self.contents[file.name], str(file), "exec", dont_inherit=True), vars(module))
        except BaseException:
            del sys.modules[name]
            raise
        return module

    def _forget(self, package: str) -> None:
        del _read_by[package]
        tops = {package, *(top for top in self.packages if _neighbours.get(top, ("",))[0] == str(self.file.parent))}
        for name in [name for name in sys.modules if name.partition(".")[0] in tops]:
            del sys.modules[name]

    def _on_disk(self) -> Path:
        """The file itself if this machine has it unchanged, else a copy that lasts as long as the process."""
        here = {self.file.parent / path: content for path, content in self.contents.items()}
        if all(path.is_file() and path.read_bytes() == content for path, content in here.items()):
            return self.file
        folder = tempfile.TemporaryDirectory(prefix="docgauge-plugin-")
        _copies.append(folder)
        for path, content in self.contents.items():
            copy = Path(folder.name, path)
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(content)
        return Path(folder.name, self.file.name).resolve()


_bundles: dict[str, Bundle] = {}
_copies: list[tempfile.TemporaryDirectory[str]] = []
_neighbours: dict[str, tuple[str, str]] = {}
_read_by: dict[str, dict[Path, tuple[int, int] | None]] = {}


def bundle_of(cls: type) -> Bundle | None:
    """The plugin file that `cls` was loaded from."""
    return _bundles.get(cls.__module__.partition(".")[0])


def reload_after_change(cls: type, files: Iterable[Path]) -> None:
    """A module may keep what it has read. Once one of `files` changes, the next load of its file runs it anew."""
    stamps = _read_by.setdefault(cls.__module__.partition(".")[0], {})
    for file in files:
        stamps.setdefault(file, _stamp(file))


def _stamp(file: Path) -> tuple[int, int] | None:
    return (file.stat().st_size, file.stat().st_mtime_ns) if file.exists() else None


def is_importable(cls: type) -> bool:
    """Whether another process finds `cls` by its module and name."""
    module = sys.modules.get(cls.__module__)
    on_disk = str(getattr(module, "__file__", "")).endswith(".py")
    if not on_disk or cls.__module__ in ("__main__", "__mp_main__") or vars(module).get(cls.__qualname__) is not cls:
        return False
    # A module can be loaded from a path under a name that no search finds, as pytest does with test files.
    top = cls.__module__.partition(".")[0]
    return bool(bundle_of(cls)) or any(finder.find_spec(top, None) for finder in sys.meta_path)


@dataclass(frozen=True)
class Shipment:
    """A class as a worker can load it. A plugin's file travels inside; a package must be installed where it arrives."""

    home: Bundle | str
    identifier: str
    name: str

    @classmethod
    def of(cls, shipped: Any) -> "Shipment | None":
        """None for a class that no file holds, as in a notebook: that one has to travel by value."""
        if not is_importable(shipped):
            return None
        return cls(bundle_of(shipped) or shipped.__module__, shipped.__qualname__, shipped.name)

    def load(self) -> Any:
        with importing(self.name, self.home.file if isinstance(self.home, Bundle) else None):
            module = self.home.load() if isinstance(self.home, Bundle) else import_quietly(self.home)
            cls = getattr(module, self.identifier)
        cls.name = self.name  # An entry point may have renamed it.
        return cls


def _admit_neighbours(file: Path, bundle: Bundle) -> None:
    """Let `import helper` find a file beside the plugin, as it would in a script, and in its present state."""
    folder = str(file.parent)
    # Modules that an earlier plugin had beside it would otherwise stand in for this one's.
    state = (folder, bundle.digest)
    for package in [package for package in bundle.packages if _neighbours.get(package, state) != state]:
        earlier, _ = _neighbours.pop(package)
        if earlier != folder and earlier in sys.path:
            sys.path.remove(earlier)
        for name in [name for name in sys.modules if name.partition(".")[0] == package]:
            del sys.modules[name]
    for package in filter(lambda package: source.is_beside(file, package), bundle.packages):
        _neighbours[package] = state
        if folder not in sys.path:
            sys.path.append(folder)


def _imports(file: Path) -> list[source.Import]:
    try:
        return source.read(file).imports
    except SyntaxError:
        return []


def certain_packages(file: Path) -> list[str]:
    """The outside packages that importing `file` is sure to import."""
    packages = [each.package for each in _imports(file) if each.certain]
    return [package for package in packages if package and not source.is_beside(file, package)]


def quieten_tensorflow(file: Path) -> None:
    """Be the first to import TensorFlow if `file` is about to, so that it starts quietly and configured."""
    if any(TENSORFLOW.intersection(certain_packages(path)) for path in source.neighbours(file)):
        import_module("docgauge.models.compute.backend")


def import_quietly(module: str) -> ModuleType:
    file = source.locate(module)
    if file and file.suffix == ".py" and not module.startswith("docgauge."):
        quieten_tensorflow(file)
    return import_module(module)


def missing_package(package: str) -> str:
    return f"it needs the package {package}. Install it: pip install {_DISTRIBUTIONS.get(package, package)}"


def reason(error: BaseException, folder: Path | None) -> str:
    """One line on why an import failed, with the last place under `folder` that it passed through."""
    if isinstance(error, ModuleNotFoundError) and (error.name or "").isidentifier():
        return missing_package(str(error.name))
    if isinstance(error, SyntaxError):
        return f"SyntaxError: {error.msg} ({Path(error.filename or '').name}, line {error.lineno})"
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if folder and Path(frame.filename).is_relative_to(folder)]
    place = f" ({Path(own[-1].filename).name}, line {own[-1].lineno})" if own else ""
    return f"{type(error).__name__}: {' '.join(str(error).split())}{place}"


class PluginError(InputError):
    """A plugin cannot be imported."""

    def __init__(self, origin: str, why: str) -> None:
        super().__init__(origin, why)
        self.why = why

    def __str__(self) -> str:
        return "{} cannot be imported: {}".format(*self.args)


@contextmanager
def importing(origin: str, file: Path | None) -> Iterator[None]:
    """Turn whatever a plugin raises while it is imported into one message."""
    try:
        yield
    except (Exception, SystemExit) as error:
        raise PluginError(origin, reason(error, file and file.resolve().parent)) from error
