"""A pretrained sentence encoder, run by ONNX Runtime. Needs the extra `encoder`."""

import functools
import hashlib
import itertools
import os
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Annotated, Self

import huggingface_hub
import numpy as np
import onnxruntime
from pydantic import Field
from tokenizers import Tokenizer

import docgauge as dg

TOKENS_A_BATCH = 256  # Larger batches fall out of the processor's cache, and are slower.


class MiniLM(dg.Model):
    """The pretrained sentence encoder all-MiniLM-L6-v2. It reads the texts and learns nothing from the corpus."""

    name = "minilm"
    reads = "text"
    pretrained = True
    deterministic = True
    citation = """@inproceedings{reimers2019sentence,
  author = {Reimers, Nils and Gurevych, Iryna},
  title = {Sentence-{BERT}: Sentence Embeddings using {S}iamese {BERT}-Networks},
  booktitle = {Proceedings of EMNLP-IJCNLP},
  year = {2019}
}"""

    source: str = "Xenova/all-MiniLM-L6-v2"
    """A name on Hugging Face, or a folder with tokenizer.json and model.onnx (or onnx/model.onnx)."""
    max_tokens: Annotated[int, Field(ge=3, le=512)] = 256
    """The word pieces in a window, its two marks included. The publisher's own limit is 256."""
    windows: Annotated[int, Field(ge=1)] = 1
    """How many windows of a long document are read. The rest is left out."""

    def fit(self, train: dg.Corpus, dev: dg.Corpus | None = None) -> Self:
        _texts(train)
        _encoder(self.source)
        return self

    def embed(self, corpus: dg.Corpus) -> np.ndarray:
        """The mean of the last layer over a document's word pieces, scaled to length 1."""
        piece_ids, session = _encoder(self.source)
        rows_of: dict[bytes, list[int]] = defaultdict(list)  # Equal windows are encoded once.
        for row, text in enumerate(_texts(corpus)):
            for window in self._windows(piece_ids(text)):
                rows_of[np.array(window, np.int64).tobytes()].append(row)
        sums = np.zeros((len(corpus), session.get_outputs()[0].shape[-1]))
        for window, vector in self._vectors(session, list(rows_of)):
            np.add.at(sums, rows_of[window], vector)
        return (sums / np.linalg.norm(sums, axis=1, keepdims=True)).astype(np.float32)

    def _windows(self, ids: list[int]) -> list[list[int]]:
        """Consecutive stretches of a document, each between the marks [CLS] and [SEP]."""
        opening, *pieces, closing = ids
        room = self.max_tokens - 2
        starts = range(0, max(len(pieces), 1), room)[: self.windows]
        return [[opening, *pieces[start : start + room], closing] for start in starts]

    def _vectors(
        self, session: onnxruntime.InferenceSession, windows: list[bytes]
    ) -> Iterator[tuple[bytes, np.ndarray]]:
        """As `_encoded`, but kept between runs in the folder DOCGAUGE_ENCODER_CACHE, if that is set."""
        if not (folder := os.environ.get("DOCGAUGE_ENCODER_CACHE")):
            yield from _encoded(session, windows)
            return
        Path(folder).mkdir(parents=True, exist_ok=True)
        file = Path(folder, f"v1-{self.inputs_digest()[:16]}.sqlite")
        with closing(sqlite3.connect(file, timeout=60, isolation_level=None)) as cache:
            cache.execute("CREATE TABLE IF NOT EXISTS sums (digest BLOB PRIMARY KEY, vector BLOB)")
            digests = {window: hashlib.sha256(window).digest() for window in windows}
            for window in windows:
                if kept := cache.execute("SELECT vector FROM sums WHERE digest = ?", [digests[window]]).fetchone():
                    del digests[window]
                    yield window, np.frombuffer(kept[0], np.float32)
            for window, vector in _encoded(session, list(digests)):
                cache.execute("INSERT OR IGNORE INTO sums VALUES (?, ?)", [digests[window], vector.tobytes()])
                yield window, vector

    def inputs_digest(self) -> str:
        return hashlib.sha256(b"".join(file.read_bytes() for file in _files(self.source))).hexdigest()


def _texts(corpus: dg.Corpus) -> list[str]:
    if corpus.texts is None:
        raise dg.NotApplicable("minilm reads texts, and this corpus has only counts")
    return list(corpus.texts)


def _encoded(session: onnxruntime.InferenceSession, windows: list[bytes]) -> Iterator[tuple[bytes, np.ndarray]]:
    """Each window with the sum of its last layer. Windows of one length go together, so nothing is padded."""
    for _, group in itertools.groupby(sorted(windows, key=len), key=len):
        alike = list(group)
        ids = np.frombuffer(b"".join(alike), np.int64).reshape(len(alike), -1)
        size = max(1, TOKENS_A_BATCH // ids.shape[1])
        for start in range(0, len(alike), size):
            batch = ids[start : start + size]
            given = {"input_ids": batch, "attention_mask": np.ones_like(batch), "token_type_ids": np.zeros_like(batch)}
            layer = session.run(None, {each.name: given[each.name] for each in session.get_inputs()})[0]
            yield from zip(alike[start : start + size], layer.sum(axis=1, dtype=np.float32), strict=True)


def _encoder(source: str) -> tuple[Callable[[str], list[int]], onnxruntime.InferenceSession]:
    files = _files(source)
    return _opened(*files, changed=tuple(file.stat().st_mtime_ns for file in files))


@functools.lru_cache(maxsize=1)
def _opened(
    vocabulary: Path, weights: Path, changed: tuple[int, ...]
) -> tuple[Callable[[str], list[int]], onnxruntime.InferenceSession]:
    """`changed` only keys the cache, so that replaced files are read again."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = int(os.environ.get("DOCGAUGE_THREADS") or 0)
    try:
        piece_ids = _piece_reader(vocabulary)
        session = onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # Neither library has a narrower class.
        raise dg.InputError(f"minilm cannot read the encoder in {vocabulary.parent}: {error}") from error
    return piece_ids, session


def _piece_reader(vocabulary: Path) -> Callable[[str], list[int]]:
    """From a text to all its word pieces, neither padded nor cut."""
    tokenizer = Tokenizer.from_file(str(vocabulary))
    if hasattr(tokenizer, "compile"):
        compiled = tokenizer.compile()
        return lambda text: compiled.encode(text, padding=None, truncation=None).ids
    # tokenizers before 1.0, which transformers requires.
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return lambda text: tokenizer.encode(text).ids


def _files(source: str) -> tuple[Path, Path]:
    """The tokeniser and the weights."""
    folder = Path(source).expanduser()
    if not folder.is_dir():
        return _downloaded(source)
    weights = [file for file in (folder / "model.onnx", folder / "onnx" / "model.onnx") if file.is_file()]
    if not weights or not (folder / "tokenizer.json").is_file():
        raise dg.InputError(f"{folder} must hold tokenizer.json, and model.onnx or onnx/model.onnx.")
    return folder / "tokenizer.json", weights[0]


@functools.cache
def _downloaded(name: str) -> tuple[Path, Path]:
    try:
        vocabulary, weights = (
            huggingface_hub.hf_hub_download(name, file) for file in ("tokenizer.json", "onnx/model.onnx")
        )
    except Exception as error:  # Its errors share no base class across versions.
        raise dg.InputError(
            f"minilm.source is {name!r}, which is no folder and could not be fetched from Hugging Face "
            f"({type(error).__name__}). Put tokenizer.json and model.onnx in a folder and set minilm.source to it."
        ) from error
    return Path(vocabulary), Path(weights)
