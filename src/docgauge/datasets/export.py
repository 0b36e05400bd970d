"""Each split's rows in order, so that embeddings computed elsewhere can be matched to them."""

import json
from pathlib import Path

from docgauge.datasets.corpus import Corpus
from docgauge.datasets.dataset import Dataset
from docgauge.disk import replacing
from docgauge.errors import InputError

FORMAT = 1
_METADATA = "metadata.json"


def export_dataset(dataset: Dataset, folder: Path) -> None:
    """Writes `SPLIT.jsonl`, `vocabulary.txt` and `metadata.json`. It replaces nothing but the same export."""
    sizes = {split: len(corpus) for split, corpus in dataset.splits.items()}
    metadata = {"format": FORMAT, "name": dataset.name, "fingerprint": dataset.fingerprint, "splits": sizes}
    # Embeddings in a folder that holds other rows would be matched to the wrong documents.
    if folder.exists() and any(folder.iterdir()) and not _holds(folder, dataset):
        raise InputError(f"{folder} holds other files. Export to a new or empty folder.")
    with replacing(folder / _METADATA) as path:
        path.write_text(json.dumps(metadata, indent=2) + "\n", "utf-8")
    with replacing(folder / "vocabulary.txt") as path:
        path.write_text("".join(f"{word}\n" for word in dataset.train.vocabulary), "utf-8")
    for split, corpus in dataset.splits.items():
        labels = getattr(dataset.labels, split, None)
        with replacing(folder / f"{split}.jsonl") as path, path.open("w", encoding="utf-8") as file:
            for row, text in enumerate(exported_texts(corpus)):
                label = {} if labels is None else {"label": labels[row]}
                file.write(json.dumps({"row": row, "text": text, **label}) + "\n")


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
