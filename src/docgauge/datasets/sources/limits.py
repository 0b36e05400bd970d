"""Sizes beyond which input is refused. They are far above real use, and docs/data.md lists them."""

from docgauge.errors import InputError

DOCUMENT_CHARACTERS = 50_000_000
UNPACKED_BYTES = 16 << 30
UNPACKED_RATIO = 200
"""How many times its own size a packed file may grow, once it is past `UNPACKED_ALLOWANCE`."""
UNPACKED_ALLOWANCE = 256 << 20
ARCHIVE_MEMBERS = 5_000_000
MATRIX_DOCUMENTS = 50_000_000
MATRIX_WORDS = 10_000_000
MATRIX_TOKENS = 1_000_000_000
DOCUMENT_TOKENS = 25_000_000


def too_long(where: str) -> InputError:
    return InputError(f"{where}: this document is longer than the limit of {DOCUMENT_CHARACTERS:,} characters.")


def check_unpacked(name: str, unpacked: int, packed: int) -> None:
    limit = min(UNPACKED_BYTES, max(UNPACKED_ALLOWANCE, UNPACKED_RATIO * packed))
    if unpacked > limit:
        raise InputError(
            f"{name} unpacks to more than {limit:,} bytes, the limit for a file of its size. "
            "If you trust it, unpack it yourself and give the result."
        )


def check_matrix(name: str, documents: int = 0, words: int = 0, tokens: float = 0) -> None:
    for size, limit, what in (
        (documents, MATRIX_DOCUMENTS, "documents"),
        (words, MATRIX_WORDS, "words"),
        (tokens, MATRIX_TOKENS, "tokens"),
    ):
        if size > limit:
            raise InputError(f"{name} declares {int(size):,} {what}. The limit is {limit:,}.")
