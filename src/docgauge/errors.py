"""The errors and warnings that docgauge addresses to its user."""

import difflib
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """Bad input or usage. The command line prints the message alone and exits with status 2."""


class NotApplicable(Exception):
    """A task needs something that this model or dataset lacks. Tables show "n/a" and the message."""


class Lacking(NotApplicable):
    """`Lacking("lsa", "likelihood")`. Its parts are stored apart, so a report can name all that lack one thing."""

    def __init__(self, subject: str, thing: str) -> None:
        super().__init__(subject, thing)
        self.subject, self.thing = subject, thing

    def __str__(self) -> str:
        return f"{self.subject} has no {self.thing}"


class TrainingDiverged(ArithmeticError):
    """A loss, a weight or an output is no longer finite."""


class DocgaugeWarning(UserWarning):
    """Something that may change how a score should be read."""


def unknown(kind: str, name: str, valid: Iterable[str]) -> InputError:
    """The error for a name that is not among `valid`, with the nearest ones."""
    names = sorted(valid)
    near = difflib.get_close_matches(name.lower(), names, n=3)
    hint = f" Did you mean {' or '.join(map(repr, near))}?" if near else ""
    choices = f" Choose from: {', '.join(names)}." if names else " There are none to choose from."
    return InputError(f"Unknown {kind} {name!r}.{hint}{choices}")


@contextmanager
def routing_warnings(receive: Callable[[str], None]) -> Iterator[None]:
    """Hand the text of each DocgaugeWarning to `receive`. Other warnings are shown as usual."""
    with warnings.catch_warnings():
        show = warnings.showwarning
        warnings.showwarning = lambda message, category, *rest: (
            receive(str(message)) if issubclass(category, DocgaugeWarning) else show(message, category, *rest)
        )
        yield
