"""The one place that decides what a column of labels means. It sees every file and split at once."""

import ast
import json
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from decimal import Decimal

from docgauge.datasets.notation import written_list
from docgauge.datasets.options import Reading
from docgauge.datasets.truth.written import ByColumn, Named, Written, are_flags, number_of, tidy, written_label
from docgauge.errors import InputError

Names = tuple[str, ...]
"""A document's labels, sorted. An unlabelled one has none."""

_GAPS = {
    "nan",
    "<na>",
    "#n/a",
    r"\n",
    "?",
    "unlabelled",
    "unlabeled",
    "#value!",
    "#ref!",
    "#name?",
    "#div/0!",
    "#num!",
    "#null!",
}
"""In lower case: marks of a gap wherever they stand."""
_GAPS_OR_NAMES = {"na", "n/a", "null", "none", "-", "--", "."}
"""Marks of a gap among numbers. Among names they can be names: North America, or no symptom."""
_PLACEHOLDERS = {"unknown", "unk", "hidden", "missing", "test", "tbd"}
_NEGATIVE_GAPS = (-1, -9, -99, -100, -999)
_TICKS = {"": "0", "no": "0", "n": "0", "yes": "1", "y": "1", "x": "1"}
_HALF_OPEN = re.compile(r"\([^,]+,[^,]+\]|\[[^,]+,[^,]+\)")
_RANGE = re.compile(r"(\d{1,3}):(\d{1,3})")
_BARE_FLAGS = re.compile(r"[01](\.0*)?([ ,;|]+[01](\.0*)?)+")
_BARE_LIST = re.compile(r"\[([^\[\]'\"]*)\]|\{([^{}'\"]*)\}")


class LabelColumn:
    """`labels` has the names of each document, and `notes` what was guessed on the way."""

    def __init__(
        self, cells: Sequence[Written], splits: Sequence[str | None], places: Mapping[Written, str], reading: Reading
    ) -> None:
        self.notes: list[str] = []
        self._places, self._reading = places, reading
        cells = [None if split == "unlabelled" else cell for cell, split in zip(cells, splits, strict=True)]
        self._splits: defaultdict[Written, set[str]] = defaultdict(set)
        for cell, split in dict.fromkeys(zip(cells, splits, strict=True)):
            self._splits[cell].add(split or "train")

        parsed = self._parsed([cell for cell in self._splits if cell is not None])
        parsed |= self._from_vectors({cell: form for cell, form in parsed.items() if isinstance(form, tuple)})
        parsed |= self._from_columns({cell: form for cell, form in parsed.items() if isinstance(form, ByColumn)})
        self._refuse_unsplit_lists([form for form in parsed.values() if isinstance(form, str)])
        names = self._names(parsed)
        self.labels: list[Names] = [names.get(cell, ()) for cell in cells]

    def _parsed(self, cells: list[Written]) -> dict[Written, Written]:
        """Each cell, or the list or object that its text spells."""
        parsed = {cell: cell for cell in cells}
        texts = [cell for cell in cells if isinstance(cell, str)]
        separator = self._reading.label_separator
        if separator:
            parsed.update({text: tuple(map(tidy, text.split(separator))) for text in texts})
        # Beside (1,2], the label [0,1] is an interval and no list.
        if separator is not None or any(map(_HALF_OPEN.fullmatch, texts)):
            return parsed
        if any(text.startswith("c(") for text in texts):  # R writes c(1, 2, 3) as 1:3.
            for span in list(filter(None, map(_RANGE.fullmatch, texts))):
                texts.remove(span[0])
                parsed[span[0]] = tuple(map(str, range(int(span[1]), int(span[2]) + 1)))
        parsed.update({text: self._spelt(text) for text in texts})
        # Without quotes or brackets, only the whole column can show that `[sea, farm]` or `0 1 0` is a list.
        rest = [text for text in texts if parsed[text] == text and not _may_be_gap(text)]
        if all(map(_BARE_LIST.fullmatch, rest)) and any("," in text for text in rest):
            parsed.update({text: tuple(map(tidy, text[1:-1].split(","))) for text in rest})
        elif all(map(_BARE_FLAGS.fullmatch, rest)) and any(number_of(text) is None for text in rest):
            parsed.update({text: tuple(re.split("[ ,;|]+", text)) for text in rest})
        return parsed

    def _spelt(self, text: str) -> Written:
        if (items := written_list(text)) is not None:
            return tuple(map(tidy, items))
        for parse in (json.loads, ast.literal_eval) if re.match(r"\{\s*['\"]", text) else ():
            try:
                return written_label(parse(text), self._place(text))
            except (SyntaxError, ValueError, TypeError, RecursionError):
                continue
        return text

    def _from_vectors(self, lists: dict[Written, tuple[str, ...]]) -> dict[Written, Written]:
        """Where the lists are 0/1 flags, each position is a label."""
        lists = {cell: items for cell, items in lists.items() if items}
        for cell, items in lists.items():
            if "..." in items and len(items) > 6:
                raise InputError(f"{self._place(cell)}: NumPy cut this list short. Save each with `.tolist()`.")
        lengths = {len(items) for items in lists.values()}
        values = {item for items in lists.values() for item in items}
        if lengths <= {1}:
            return {}
        first = next(iter(lists))
        if not are_flags(values):
            numbers = [number_of(value) for value in values]
            if len(lengths) == 1 and all(number is not None and 0 <= number <= 1 for number in numbers):
                raise InputError(
                    f"{self._place(first)}: these lists hold scores, and not labels or 0/1 flags. "
                    "Turn them into labels, or give --label-column none."
                )
            return {}
        if len(lengths) == 1:
            return {
                cell: Named(tuple(str(at) for at, item in enumerate(items) if number_of(item) == 1))
                for cell, items in lists.items()
            }
        if any(len(set(items)) < len(items) for items in lists.values()):
            odd = next(cell for cell, items in lists.items() if len(items) != len(lists[first]))
            raise InputError(
                f"{self._place(odd)}: the labels are 0/1 flags, but there are {len(lists[odd])} here "
                f"and {len(lists[first])} at first."
            )
        return {}

    def _from_columns(self, rows: dict[Written, ByColumn]) -> dict[Written, Written]:
        """Columns of flags give their own names as labels. Columns of names give what they hold."""
        values = {value for row in rows.values() for _, value in row.values}
        flags = {value: "0" if _may_be_gap(value) else _TICKS.get(value.lower(), value) for value in values}
        if are_flags(flags.values()):
            return {
                cell: Named(tuple(name for name, value in row.values if number_of(flags[value]) == 1))
                for cell, row in rows.items()
            }
        if not any(number_of(value) in (0, 1) for value in values):
            return {cell: tuple(value for _, value in row.values) for cell, row in rows.items()}
        cell, name, value = next(
            (cell, name, value)
            for cell, row in rows.items()
            for name, value in row.values
            if not are_flags([flags[value]])
        )
        raise InputError(
            f"{self._place(cell)}: {name!r} holds {value!r}, where 0 or 1 belongs. "
            "--label-column names the columns of labels."
        )

    def _refuse_unsplit_lists(self, texts: list[str]) -> None:
        """`a|b` beside `a` and `b` is either a third label or both of them."""
        if self._reading.label_separator is not None or self._have_decimal_commas(texts):
            return
        for separator in "|;,":
            if doubtful := may_be_several(texts, separator):
                raise one_or_several(self._place(doubtful), doubtful, separator)

    def _have_decimal_commas(self, texts: list[str]) -> bool:
        """`7,0` is a number, unless the same split has `7` too."""
        numbers = [text for text in texts if not _may_be_gap(text)]
        with_comma = {split for text in numbers if "," in text for split in self._splits[text]}
        without = {split for text in numbers if "," not in text for split in self._splits[text]}
        return all(number_of(text) is not None for text in numbers) and not with_comma & without

    def _names(self, parsed: dict[Written, Written]) -> dict[Written, Names]:
        """Without the marks of a gap, and with one spelling for each number."""
        open_to_doubt = {cell: _held(form) for cell, form in parsed.items() if not isinstance(form, Named)}
        splits: defaultdict[str, set[str]] = defaultdict(set)
        for cell, held in open_to_doubt.items():
            for name in held:
                splits[name] |= self._splits[cell]
        gaps = self._gaps(splits)
        spelling = _one_spelling(splits.keys() - gaps)
        names = {cell: _held(form) for cell, form in parsed.items()}
        for cell, held in open_to_doubt.items():
            names[cell] = [spelling.get(name, name) for name in held if name not in gaps]
        return {cell: tuple(sorted(set(held))) for cell, held in names.items()}

    def _gaps(self, splits: Mapping[str, set[str]]) -> set[str]:
        """The names that stand for "unlabelled" or "hidden"."""
        if (given := self._reading.missing_label) is not None:
            numbers = {number_of(mark) for mark in given} - {None}
            return {name for name in splits if name in given or number_of(name) in numbers}
        gaps = {name for name in splits if name.lower() in _GAPS} | _hiding_a_split(splits)
        gaps |= _negative_gaps([name for name in splits if name not in gaps])
        doubtful = [name for name in splits if name not in gaps and name.lower() in _GAPS_OR_NAMES]
        others = [name for name in splits if name not in gaps and name not in doubtful]
        values = set(map(number_of, others))
        # A program writes its gaps in one way, so two such names are labels.
        if len(doubtful) == 1 and len(values) > 1 and None not in values:
            gaps.update(doubtful)
        elif len(doubtful) == 1 and doubtful != ["none"] and not all(map(str.isupper, others)):
            self.notes.append(
                f"{doubtful[0]!r} counts as a label. If it marks unlabelled documents, "
                f"give --missing-label={doubtful[0]}; if not, --missing-label none."
            )
        if gaps:
            self.notes.append(
                f"{' and '.join(map(repr, sorted(gaps)))} was taken to mark hidden labels or unlabelled documents. "
                "--missing-label none keeps it as a label."
            )
        return gaps

    def _place(self, cell: Written) -> str:
        return self._places.get(cell, "The labels")


def may_be_several(texts: Collection[str], separator: str) -> str | None:
    """The first of these distinct texts that has parts, each of which is also in another."""
    parts = {text: {part.strip() for part in text.split(separator)} for text in texts}
    uses = Counter(part for held in parts.values() for part in held)
    return next((text for text, held in parts.items() if len(held) > 1 and all(uses[part] > 1 for part in held)), None)


def one_or_several(where: str, text: str, separator: str) -> InputError:
    return InputError(
        f"{where}: {text!r} may be one label or several. "
        f"Give --label-separator {separator!r} for several, or --label-separator none for one."
    )


def _held(form: Written) -> list[str]:
    if isinstance(form, Named):
        form = form.names
    if isinstance(form, tuple):
        return [name for name in form if name]
    return [form] if isinstance(form, str) else []


def _may_be_gap(name: str) -> bool:
    return name.lower() in _GAPS or name.lower() in _GAPS_OR_NAMES


def _hiding_a_split(splits: Mapping[str, set[str]]) -> set[str]:
    """A mark that is all that dev or test has, and that train lacks."""
    marks = set()
    for split in ("dev", "test"):
        names = [name for name, within in splits.items() if split in within]
        if len(names) == 1 and "train" not in splits[names[0]]:
            name = names[0]
            if _may_be_gap(name) or name.lower() in _PLACEHOLDERS or number_of(name) in _NEGATIVE_GAPS:
                marks.add(name)
    return marks


def _negative_gaps(names: Iterable[str]) -> set[str]:
    """-1 beside 0, 1 and 2 is a gap. On a scale such as -1, 0, 1 or -2 to 2, it is a label."""
    values = {name: number_of(name) for name in names}
    negative = {value for value in values.values() if value is not None and value < 0}
    if len(negative) != 1 or (mark := negative.pop()) not in _NEGATIVE_GAPS:
        return set()
    others = {name if value is None else value for name, value in values.items() if value != mark}
    numbers = [value for value in others if isinstance(value, Decimal)]
    if len(others) < 2 or max(numbers, default=None) == -mark:
        return set()
    return {name for name, value in values.items() if value == mark}


def _one_spelling(names: Iterable[str]) -> dict[str, str]:
    """Where every label is a number: the shortest spelling of each whole number. Codes such as 1.10 and 01 stay."""
    values = {name: number_of(name) for name in sorted(names, key=lambda name: (len(name), name))}
    if None in values.values():
        return {}
    shortest: dict[Decimal, str] = {}
    return {
        name: shortest.setdefault(value, name)
        for name, value in values.items()
        if value is not None and value == value.to_integral_value() and not re.match("0[0-9]", name)
    }
