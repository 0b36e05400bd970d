"""Each split's rows in order, so that embeddings computed elsewhere can be matched to them."""

import json
from pathlib import Path
from typing import Any

from docgauge.datasets.corpus import Corpus
from docgauge.datasets.dataset import Dataset
from docgauge.disk import write_bytes
from docgauge.errors import InputError
from docgauge.ownership import require_ours

FORMAT = 1
_METADATA = "metadata.json"


def export_dataset(dataset: Dataset, folder: Path) -> None:
    """Writes `SPLIT.jsonl`, `vocabulary.txt` and `metadata.json`. It replaces nothing but the same export."""
    sizes = {split: len(corpus) for split, corpus in dataset.splits.items()}
    metadata = {"format": FORMAT, "name": dataset.name, "fingerprint": dataset.fingerprint, "splits": sizes}
    # Embeddings in a folder that holds other rows would be matched to the wrong documents.
    if folder.exists() and any(folder.iterdir()) and not _holds(folder, dataset):
        raise InputError(f"{folder} holds other files. Export to a new or empty folder.")
    files = {
        _METADATA: json.dumps(metadata, indent=2) + "\n",
        "vocabulary.txt": "".join(f"{word}\n" for word in dataset.train.vocabulary),
        **{
            f"{split}.jsonl": _rows(corpus, getattr(dataset.labels, split, None))
            for split, corpus in dataset.splits.items()
        },
    }
    for name in files:
        # The name of the same documents may differ, and `_holds` has recognised the metadata.
        require_ours(folder / name, lambda file: file.name == _METADATA or _lines(file) == files[file.name])
    for name, text in files.items():
        write_bytes(folder / name, text.encode())


def _rows(corpus: Corpus, labels: Any) -> str:
    lines = []
    for row, text in enumerate(exported_texts(corpus)):
        label = {} if labels is None else {"label": labels[row]}
        lines.append(json.dumps({"row": row, "text": text, **label}) + "\n")
    return "".join(lines)


def _lines(file: Path) -> str:
    return file.read_text("utf-8", errors="replace")


def exported_texts(corpus: Corpus) -> list[str]:
    """The texts, or for a corpus that has none its words."""
    if corpus.texts is not None:
        return list(corpus.texts)
    return [" ".join([corpus.vocabulary[word] for word in words.tolist()]) for words in corpus.sequences]


def read_exported_texts(folder: Path) -> dict[str, list[str]]:
    """What `exported_texts` gave for each split."""
    try:
        metadata = json.loads((folder / _METADATA).read_bytes())
        if metadata["format"] != FORMAT:
            raise ValueError(f"it has format {metadata['format']}, and this version reads format {FORMAT}")
        texts = {}
        for split, size in metadata["splits"].items():
            rows = [json.loads(line) for line in (folder / f"{split}.jsonl").read_bytes().splitlines()]
            if [row["row"] for row in rows] != list(range(size)):
                raise ValueError(f"rows of {split}.jsonl were moved or removed")
            texts[split] = [row["text"] for row in rows]
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"{folder} is not as `docgauge data NAME --export {folder}` writes it: {error}.") from None
    return texts


def _holds(folder: Path, dataset: Dataset) -> bool:
    try:
        return bool(json.loads((folder / _METADATA).read_bytes())["fingerprint"] == dataset.fingerprint)
    except (OSError, ValueError, KeyError, TypeError):
        return False
