"""Chooses the vocabulary from the training documents."""

from collections.abc import Mapping

from docgauge.datasets.prepare.tokeniser import Tokeniser
from docgauge.datasets.recipe import Recipe
from docgauge.errors import InputError


def choose_vocabulary(
    frequency: Mapping[str, int], document_frequency: Mapping[str, int], documents: int, recipe: Recipe
) -> tuple[str, ...]:
    """The most frequent words first, with ties by spelling. `document_frequency` is read only under limits."""
    drops = Tokeniser(recipe).drops
    words = [word for word, occurrences in frequency.items() if occurrences and not drops(word)]
    if recipe.limits_frequency:
        # Rounded, so that 0.07 of 100 documents is 7 and not a hair more.
        low, high = (round(df * documents, 6) if isinstance(df, float) else df for df in (recipe.min_df, recipe.max_df))
        words = [word for word in words if low <= document_frequency[word] <= high]
    if not words:
        raise InputError(
            "The recipe leaves no word of the training documents. Check that the right column is read as the text, "
            "or loosen --stop-words, --min-df, --max-df or --token-pattern."
        )
    words.sort()
    words.sort(key=frequency.__getitem__, reverse=True)
    return tuple(words[: recipe.vocabulary_size])
