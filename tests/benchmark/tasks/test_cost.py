import pytest

from docgauge.benchmark.task import Subject
from docgauge.benchmark.tasks.cost import Cost
from docgauge.errors import NotApplicable
from docgauge.models.baselines.unigram import Unigram


def test_reports_what_was_measured_and_nothing_else(toy):
    scores = Cost().score(Subject(Unigram(), toy, cost={"fit_seconds": 2.5, "peak_memory_mb": 40}))
    assert [(score.metric, score.value, score.higher_is_better) for score in scores] == [
        ("fit_seconds", 2.5, False),
        ("peak_memory_mb", 40, False),
    ]
    with pytest.raises(NotApplicable, match="not measured"):
        Cost().score(Subject(Unigram(), toy))
