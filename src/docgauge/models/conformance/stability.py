"""Checks that a model's results depend on its seed, its training data and the document, and on nothing else."""

import tempfile
from typing import Any

import numpy as np

from docgauge.datasets.corpus import Corpus
from docgauge.errors import InputError, NotApplicable
from docgauge.models import state
from docgauge.models.base import Model
from docgauge.models.conformance.elsewhere import answers_elsewhere
from docgauge.models.conformance.probe import (
    BY_DOCUMENT,
    Answers,
    CheckFailed,
    Probe,
    answers,
    corpus,
    difference,
    same_data,
    themed,
)
from docgauge.models.saving import load_model

_KEEP_IN_ATTRIBUTES = (
    "Keep all that `fit` learns in attributes that end in `_`, or cover it in `get_state` and `set_state`."
)


def _require_same(expected: Answers, found: Answers, when: str, mend: str) -> None:
    if gap := difference(expected, found):
        raise CheckFailed(f"{when}, {gap}.", mend)


def same_seed(probe: Probe) -> None:
    """The same seed gives the same model; any seed does, if it claims to be deterministic."""
    _require_same(
        probe.first_answers,
        answers(probe.fit(probe.new()), probe.test),
        "Between two fits with the same seed",
        "Draw all randomness from `self.seed`, as in `np.random.default_rng(self.seed)`, and pass it to libraries.",
    )
    if probe.fitted.deterministic:
        _require_same(
            probe.first_answers,
            answers(probe.fit(probe.new(seed=probe.fitted.seed ^ 1)), probe.test),
            "It claims to be deterministic, but between two seeds",
            "Remove `deterministic = True`, or one fit will stand for every seed and its intervals will be too narrow.",
        )


def fresh_start(probe: Probe) -> None:
    """A second `fit` forgets the first."""
    model = probe.new()
    model.fit(corpus(themed(360, seed=3)), probe.dev)
    answers(model, probe.test)
    _require_same(
        probe.first_answers,
        answers(probe.fit(model), probe.test),
        "Between a new model and one that was fitted on other documents before",
        "Set every learnt attribute anew in `fit`, clear what is cached, and seed from `self.seed` there.",
    )


def batches(probe: Probe) -> None:
    """A document's result is the same alone, among others and in any order."""
    model, test = probe.fitted, probe.test
    whole = answers(model, test, BY_DOCUMENT)
    rows = np.arange(len(test))
    shortest, longest = test.lengths.argmin(), test.lengths.argmax()
    for when, chosen in (
        ("When the documents are reversed", rows[::-1]),
        ("When a document is alone", rows[[shortest]]),
        ("When a document is alone", rows[[longest]]),
        ("When documents have other neighbours", rows[[5, 5, 2, 9]]),
        ("In a larger batch", np.tile(rows, 25)),
    ):
        _require_same(
            {method: answer[chosen] for method, answer in whole.items()},
            answers(model, test.take(chosen), BY_DOCUMENT),
            when,
            "Take means, scales and IDF from training, mask any padding, and turn dropout off. "
            "Where inference is random, seed it for each document from `corpus.tokens.digests(self.seed)`.",
        )


def scoring(probe: Probe) -> None:
    """Scoring changes neither the model nor the documents."""
    model, train, dev, test = probe.new(), probe.train, probe.dev, probe.test
    model.fit(train, dev)
    # A state that is packed anew each time cannot be compared, but the answers still can.
    before = _learnt(model)
    comparable = same_data(before, _learnt(model))
    first = answers(model, test)
    for method in filter(model.can, ("word_log_probabilities", "likelihood_error")):
        getattr(model, method)(test)
    uses = [(train, probe.train, "`fit`"), (dev, probe.dev, "`fit`"), (test, probe.test, "Scoring")]
    if model.can("partial_fit"):
        batch = probe.train
        probe.new().fit(probe.train, probe.dev).partial_fit(batch)
        uses.append((batch, probe.train, "`partial_fit`"))
    for given, original, doer in uses:
        if not same_data(_content(given), _content(original)):
            raise CheckFailed(
                f"{doer} changed the corpus, which other models and tasks go on to use.",
                "Work on a copy, such as `corpus.counts.copy()`.",
            )
    answers(model, probe.dev, BY_DOCUMENT)
    mend = "Learn in `fit` alone, and keep no generator or running statistic that scoring advances."
    _require_same(first, answers(model, probe.test), "When the same documents are scored again", mend)
    if comparable and not same_data(before, after := _learnt(model)):
        changed = [key for key in after if key not in before or not same_data(before[key], after[key])]
        raise CheckFailed(
            f"Scoring changed what the model has learnt ({', '.join(changed)}).",
            f"{mend} A cache belongs in an attribute that starts with `_`.",
        )


def _learnt(model: Model) -> Any:
    try:
        return state.capture(model.get_state(), model.name)
    except InputError:
        return {}  # The check of saving reports this.


def _content(documents: Corpus) -> list[Any]:
    packed = [[each.ids, each.offsets] for each in (documents.tokens, documents.sequences)]
    return [documents.counts, packed, documents.lengths, documents.texts]


def passes(probe: Probe) -> None:
    """Looking at dev between passes changes nothing, and an earlier pass's weights can be put back."""
    model, undisturbed = probe.new(), probe.new()
    if not model.can("fit_epochs"):
        raise NotApplicable("it does not train in passes")
    kept = [(answers(model, probe.test), model.get_state()) for _ in model.fit_epochs(probe.train, probe.dev)]
    if not kept:
        raise CheckFailed("`fit_epochs` never yielded.", "Yield after each pass over the training documents.")
    for _ in undisturbed.fit_epochs(probe.train, probe.dev):
        pass
    _require_same(
        answers(undisturbed, probe.test),
        answers(model, probe.test),
        "Between a fit that is scored after each pass and one that is not",
        "Give scoring randomness of its own, and set training mode again at the start of each pass.",
    )
    model.set_state(kept[0][1])
    _require_same(
        kept[0][0],
        answers(model, probe.test),
        "When the state of the first pass is put back",
        f"`get_state` must return copies, which later passes leave alone. {_KEEP_IN_ATTRIBUTES}",
    )


def saving(probe: Probe) -> None:
    """A saved model loads and gives the same results."""
    expected = answers(probe.fitted, probe.test)
    with tempfile.TemporaryDirectory() as folder:
        try:
            probe.fitted.save(folder)
        except InputError as error:
            raise CheckFailed("It cannot be saved.", str(error)) from None
        try:
            found = answers(load_model(folder, probe.cls), probe.test)
        except Exception as error:
            wrong = f"After a save and a load it raises {type(error).__name__}: {error}."
            raise CheckFailed(wrong, _KEEP_IN_ATTRIBUTES) from error
    _require_same(expected, found, "After a save and a load", _KEEP_IN_ATTRIBUTES)


def new_process(probe: Probe) -> None:
    """Another process, such as a worker, loads the same model and trains the same one."""
    loaded, refitted = answers_elsewhere(probe)
    mend = (
        "Python's `hash` and the order of a set of strings change between processes: use `hashlib` and `sorted`. "
        "Keep nothing learnt in a global or on the class."
    )
    _require_same(probe.first_answers, loaded, "When it is loaded in a new process", mend)
    _require_same(probe.first_answers, refitted, "When it is trained in a new process", mend)
