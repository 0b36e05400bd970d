"""The rules that every model keeps, as checks. The same ones serve built-in models and plugins."""

import inspect
import sysconfig
import traceback
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unittest import SkipTest

from docgauge.errors import DocgaugeWarning, NotApplicable
from docgauge.models.base import Model
from docgauge.models.conformance import outputs, stability
from docgauge.models.conformance.probe import FEW_WORDS, WORDS, CheckFailed, Probe
from docgauge.models.registry import model_class

_RULES = (
    outputs.trains,
    outputs.search_space,
    outputs.shapes,
    outputs.short_documents,
    stability.same_seed,
    stability.fresh_start,
    stability.batches,
    stability.scoring,
    stability.passes,
    stability.saving,
    stability.new_process,
    outputs.likelihood,
    outputs.word_probabilities,
)


@dataclass(frozen=True)
class Check:
    """Call it: AssertionError says what is wrong and how to mend it, and SkipTest why it does not apply."""

    rule: Callable[[Probe], None]
    probe: Probe

    def __str__(self) -> str:
        return self.rule.__name__.replace("_", "-")

    @property
    def description(self) -> str:
        return inspect.getdoc(self.rule) or ""

    def __call__(self) -> None:
        __tracebackhide__ = True
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", DocgaugeWarning)  # They would be about the made-up documents.
                self.rule(self.probe)
        except CheckFailed:
            raise
        except NotApplicable as error:
            # Only a rule may excuse itself. A model that declines has not been checked, and must not pass.
            if Path(traceback.extract_tb(error.__traceback__)[-1].filename).parent == Path(__file__).parent:
                raise SkipTest(str(error)) from None
            raise self._crashed(error) from error
        except Exception as error:
            raise self._crashed(error) from error

    def _crashed(self, error: Exception) -> CheckFailed:
        libraries = (Path(__file__).parents[2], *(Path(sysconfig.get_path(kind)) for kind in ("stdlib", "purelib")))
        frames = traceback.extract_tb(error.__traceback__)
        own = [frame for frame in frames if not any(map(Path(frame.filename).is_relative_to, libraries))]
        own = [frame for frame in own if frame.line]
        place = f" in {own[-1].name} ({Path(own[-1].filename).name}, line {own[-1].lineno})" if own else ""
        words = len(FEW_WORDS if self.rule is outputs.likelihood else WORDS)
        sizes = f"This check trains on about 400 documents over {words} words; if that is too few, set smaller sizes."
        hints: dict[Callable[[Probe], None], str] = {
            outputs.short_documents: "Allow for documents with no word, one word or two, and for `dev=None`.",
            stability.batches: "Allow for any number of documents, a single one too.",
        }
        mend = hints.get(self.rule, sizes)
        return CheckFailed(f"It raised {type(error).__name__}{place}: {str(error).strip().rstrip('.')}.", mend)


def checks(model: str | type[Model] | Model, /, **params: Any) -> list[Check]:
    """The checks of `docgauge check`, for a name, `file.py:Class`, a class or an instance. As pytest cases:

    @pytest.mark.parametrize("check", dg.checks(MyModel, hidden=8), ids=str)
    def test_my_model(check):
        check()
    """
    if isinstance(model, str | type):
        probe = Probe(model_class(model), params)
    else:
        probe = Probe(model_class(type(model)), model.params | params)
    probe.new()
    return [Check(rule, probe) for rule in _RULES]
