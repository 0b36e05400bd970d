"""Any scikit-learn transformer as a model."""

import io
import re
import sys
import zipfile
from collections.abc import Mapping
from functools import cached_property
from importlib import import_module
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, clone
from sklearn.utils import get_tags

from docgauge.catalogue import source
from docgauge.catalogue.loading import PACKAGE_PREFIX
from docgauge.datasets.corpus import Corpus
from docgauge.errors import InputError, NotApplicable
from docgauge.models.base import Model

_BLOCK = 2048


class SklearnModel(Model):
    """Subclass this, declare hyper-parameters as typed fields, and write `transformer`.

    The transformer is given the texts if it is a vectoriser, else the counts: sparse where it takes them so.
    Every `random_state` in it is set to `seed`. It is saved with skops.
    """

    _transformer: Any

    def transformer(self) -> Any:
        """An unfitted transformer, or a pipeline of them."""
        raise InputError(f"{self.name} needs a method `transformer(self)` that returns a scikit-learn transformer.")

    @property
    def transformer_(self) -> Any:
        """The fitted one."""
        return self._transformer

    @cached_property
    def reads(self) -> str:  # type: ignore[override]
        transformer = self._transformer if hasattr(self, "_transformer") else self.transformer()
        return "text" if _takes_texts(transformer) else "words"

    def fit(self, train: Corpus, dev: Corpus | None = None) -> Self:
        transformer = clone(self.transformer())
        if not hasattr(transformer, "transform"):
            raise InputError(f"{type(transformer).__name__} has no `transform`, so it cannot embed new documents.")
        seeds = [key for key in transformer.get_params() if key.rpartition("__")[2] == "random_state"]
        transformer.set_params(**dict.fromkeys(seeds, self.seed))
        transformer.fit(self._features(transformer, train))
        self._transformer = transformer
        return self

    def embed(self, corpus: Corpus) -> Any:
        blocks = [
            self._transformer.transform(self._features(self._transformer, corpus.take(rows)))
            for rows in np.split(np.arange(len(corpus)), range(_BLOCK, len(corpus), _BLOCK))
        ]
        if sparse.issparse(blocks[0]):
            return sparse.csr_matrix(sparse.vstack(blocks), dtype=np.float32)
        return np.concatenate(blocks, dtype=np.float32)

    def _features(self, transformer: Any, corpus: Corpus) -> Any:
        if not _takes_texts(transformer):
            # A copy in double precision: transformers may work in place, and iterative ones stall in single.
            counts = corpus.counts.astype(np.float64)
            return counts if get_tags(_first_step(transformer)).input_tags.sparse else counts.toarray()
        if corpus.texts is None:
            raise NotApplicable(f"{self.name} reads texts, and this corpus has only counts")
        return list(corpus.texts)

    def get_state(self) -> dict[str, Any]:
        import skops.io

        return {**super().get_state(), "skops": np.frombuffer(skops.io.dumps(self._transformer), np.uint8)}

    def set_state(self, learnt: Mapping[str, Any]) -> None:
        import skops.io

        super().set_state({key: value for key, value in learnt.items() if key != "skops"})
        archive = _rehomed(learnt["skops"].tobytes(), type(self))
        types = skops.io.get_untrusted_types(data=archive)
        if strangers := {name for name in types if not _is_estimator_part(name)}:
            strangers -= self._own_types()
        if strangers:
            raise InputError(
                f"This saved {self.name} model holds {', '.join(sorted(strangers))}, which loading will not import "
                "or call. Import your own estimators' classes first, or convert it in `get_state` and `set_state`."
            )
        self._transformer = skops.io.loads(archive, trusted=types)

    def _own_types(self) -> set[str]:
        """The classes and functions that this class's own code puts into its transformer."""
        import skops.io

        return set(skops.io.get_untrusted_types(data=skops.io.dumps(self.transformer())))


def _takes_texts(transformer: Any) -> bool:
    takes = get_tags(_first_step(transformer)).input_tags
    return bool(takes.string and not takes.two_d_array)


def _first_step(transformer: Any) -> Any:
    parts = getattr(transformer, "steps", None) or getattr(transformer, "transformer_list", None) or []
    active = [part for _, part in parts if part is not None and not isinstance(part, str)]
    return _first_step(active[0]) if active else transformer


def _is_estimator_part(name: str) -> bool:
    """Whether a saved type is a class of scikit-learn, NumPy or SciPy's matrices, or an estimator imported already."""
    module, _, identifier = name.rpartition(".")
    library = re.match(r"sklearn\.(?!.*(?:tests|conftest|externals))|numpy\.dtype|scipy\.sparse\.", name)
    if library and source.locate(module):
        import_module(module)
    found = getattr(sys.modules.get(module), identifier, None)
    if not isinstance(found, type):
        return False
    return issubclass(found, BaseEstimator) or bool(library and name.startswith(found.__module__))


def _rehomed(archive: bytes, cls: type) -> bytes:
    """A plugin file's module is named after its path and content, so the saved name may not be today's."""
    package = cls.__module__.partition(".")[0]
    if not package.startswith(PACKAGE_PREFIX):
        return archive
    with zipfile.ZipFile(io.BytesIO(archive)) as old, zipfile.ZipFile(copy := io.BytesIO(), "w") as new:
        for member in old.namelist():
            content = old.read(member)
            if member == "schema.json":
                content = re.sub(f"{PACKAGE_PREFIX}[0-9a-f]+".encode(), package.encode(), content)
            new.writestr(member, content)
    return copy.getvalue()
