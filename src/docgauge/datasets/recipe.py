"""The recipe: how text becomes word ids."""

from typing import Literal

from pydantic import BaseModel, ConfigDict


class Recipe(BaseModel):
    """Self-contained JSON data: with a vocabulary, it encodes new text on any machine."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    vocabulary_size: int | None = 2000
    counts: Literal["log", "raw"] = "log"
