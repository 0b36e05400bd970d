"""From documents to a Dataset: splits, then the vocabulary, then word ids."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from docgauge.datasets.audit import audit, unsegmented
from docgauge.datasets.cleaning import clean, without_headers
from docgauge.datasets.dataset import Dataset, Labels
from docgauge.datasets.documents import Documents, Label
from docgauge.datasets.encoding import Encoder, normalise, tokenise
from docgauge.datasets.options import Options, checked_vocabulary
from docgauge.datasets.recipe import Recipe
from docgauge.datasets.splits import Rows, assign_splits
from docgauge.datasets.vocabulary import choose_vocabulary
from docgauge.errors import InputError
from docgauge.progress import progress


def prepare(name: str, documents: Documents, options: Options) -> Dataset:
    rows = assign_splits(documents, options.splitting)
    notes = list(documents.notes)
    texts, tokens = documents.texts, documents.tokens
    types: Sequence[str]
    if tokens is None:
        recipe = options.text_recipe()
        fixed = fixed_vocabulary(options, recipe)
        texts = _cleaned(texts or [], recipe, "clean" in options.recipe_changes, notes)
        types, tokens = tokenise(progress(texts, f"Preparing {name}", unit="doc"), recipe)
    else:
        types = _word_names(documents, options, notes)
        recipe, fixed = _recipe_for_ids(types, documents, options)

    train = tokens.take(rows["train"])
    frequency = dict(zip(types, np.bincount(train.ids, minlength=len(types)).tolist(), strict=True))
    spread = np.bincount(train.count(len(types)).indices, minlength=len(types)) if recipe.limits_frequency else ()
    vocabulary = fixed or choose_vocabulary(frequency, dict(zip(types, spread, strict=False)), len(train), recipe)
    notes += unsegmented(frequency)

    encoder = Encoder(vocabulary, recipe)
    translation = encoder.translate(types)
    corpora = {
        split: encoder.corpus(
            tokens.take(held), translation, None if texts is None else [texts[row] for row in held], documents.ordered
        )
        for split, held in rows.items()
    }
    if not corpora["train"].lengths.any():
        raise InputError(f"No word of the vocabulary occurs in the training documents of {name}.")
    unlabelled = corpora.pop("unlabelled")
    parts = (corpora["train"], corpora["dev"], corpora["test"], _labels(documents.labels, rows))
    warnings = (*notes, *audit(Dataset(name, *parts)))
    return Dataset(name, *parts, unlabelled if len(unlabelled) else None, warnings)


def fixed_vocabulary(options: Options, recipe: Recipe) -> tuple[str, ...] | None:
    """The given words, spelt as the recipe spells tokens."""
    if options.vocabulary is None:
        return None
    words = (normalise(word, recipe.lowercase) for word in options.vocabulary)
    return checked_vocabulary(words, "In lower case (see --no-lowercase), the vocabulary")


def _cleaned(texts: list[str], recipe: Recipe, asked: bool, notes: list[str]) -> list[str]:
    if not asked and (messages := sum(len(without_headers(text)) < len(text.lstrip()) for text in texts)):
        notes.append(f"The mail or news headers of {messages:,} documents were removed. --clean none keeps them.")
    return [clean(text, recipe.clean) for text in texts]


def _word_names(documents: Documents, options: Options, notes: list[str]) -> tuple[str, ...]:
    if documents.vocabulary is not None:
        return documents.vocabulary
    if options.vocabulary is None:
        notes.append("The words have no names, so they are called w1, w2 and so on. --vocabulary names them.")
        return tuple(f"w{number}" for number in range(1, documents.width + 1))
    if len(options.vocabulary) < documents.width:
        raise InputError(
            f"The counts cover {documents.width:,} words, but the vocabulary has {len(options.vocabulary):,}."
        )
    return options.vocabulary


def _recipe_for_ids(
    types: Sequence[str], documents: Documents, options: Options
) -> tuple[Recipe, tuple[str, ...] | None]:
    """A source that is tokenised already keeps its vocabulary and counts, unless options say otherwise."""
    if idle := {"token_pattern", "lowercase", "clean"} & options.recipe_changes.keys():
        raise InputError(f"{min(idle)} cannot apply, because this dataset comes as tokens and not as text.")
    # Only text that is encoded later meets the pattern and the case, so they follow the vocabulary.
    spelling = "".join(types)
    as_it_is = Recipe(
        vocabulary_size=None,
        stop_words=None,
        counts="raw",
        clean=(),
        lowercase=spelling == spelling.lower(),
        token_pattern=r"\w+" if re.fullmatch(r"\w*", spelling) else r"\w+(?:[^\w\s]\w+)*",
    )
    recipe = options.recipe(as_it_is)
    own = documents.vocabulary is None or options.vocabulary is None
    if own and (recipe.vocabulary_size or recipe.stop_words or recipe.limits_frequency):
        return recipe, None
    return recipe.model_copy(update={"fixed_vocabulary": True}), tuple(types) if own else options.vocabulary


def _labels(labels: list[Label], rows: dict[str, Rows]) -> Labels | None:
    scored = [[labels[row] for row in rows[split]] for split in ("train", "dev", "test")]
    if scored[0][0] is None:
        return None
    multi = any(isinstance(label, tuple) and len(label) > 1 for split in scored for label in split)

    def column(split: list[Label]) -> NDArray[np.object_]:
        held = (label if isinstance(label, tuple) else (label,) for label in split)
        return np.fromiter(
            (tuple(sorted(map(str, names))) if multi else names[0] for names in held), object, len(split)
        )

    train, dev, test = map(column, scored)
    return Labels(train, dev, test, multi)
