"""The recipe: how text becomes word ids."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator

from docgauge.settings import Count

WORDS = r"(?!\p{Latin}\p{M}*+(?!\p{L}))\p{L}[\p{L}\p{M}]*"
"""A run of letters with their combining marks, unless it is a single Latin letter."""

DocumentFrequency = Count | Annotated[float, Field(gt=0, le=1)]
"""An integer counts training documents, and a float is a share of them."""
Cleaning = Literal["headers", "tags", "entities"]


class Recipe(BaseModel):
    """Self-contained JSON data: with a vocabulary, it encodes new text on any machine."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    vocabulary_size: Count | None = 2000
    fixed_vocabulary: bool = False
    """Whether the vocabulary was given, and not chosen from the training split."""
    stop_words: Literal["english"] | tuple[str, ...] | None = "english"
    min_df: DocumentFrequency = 1
    max_df: DocumentFrequency = 1.0
    counts: Literal["log", "raw"] = "log"
    lowercase: bool = True
    token_pattern: str = WORDS
    clean: tuple[Cleaning, ...] = ("headers",)
    """What to take out of the text first: mail or news headers, HTML tags, HTML entities."""

    @field_validator("token_pattern")
    @classmethod
    def _compiles(cls, pattern: str) -> str:
        import regex

        try:
            groups = regex.compile(pattern).groups
        except regex.error as error:
            raise ValueError(f"It is not a regular expression: {error}") from None
        if groups:
            raise ValueError("Write its groups as (?:...), since the whole match is the token")
        return pattern

    @property
    def limits_frequency(self) -> bool:
        # 1 == 1.0, but as limits they are one document and all documents.
        return (repr(self.min_df), repr(self.max_df)) != ("1", "1.0")
