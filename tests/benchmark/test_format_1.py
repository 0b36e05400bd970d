"""Every version must open what format 1 stored. Never regenerate the files in format-1/."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import docgauge as dg
from docgauge.benchmark.store.reading import read_entries, read_suites
from docgauge.reports.results import Results

FIXTURES = Path(__file__).parent / "format-1"


@pytest.mark.filterwarnings("error::docgauge.errors.DocgaugeWarning")
def test_a_result_folder_opens_with_its_scores_evidence_and_tuning(capsys):
    folder = FIXTURES / "results"
    entries = read_entries([folder])
    results = Results(entries, read_suites([folder]))
    names = ["dataset", "model", "seed", "task", "metric"]
    read = results.to_frame().set_index(names).value.to_dict()
    assert read == pytest.approx(pd.read_csv(folder / "scores.csv").set_index(names).value.to_dict())
    found = {(entry.model, entry.task): entry for entry in entries if entry.seed == 0}
    accuracy = found["lsa", "knn"].scores[0]
    assert accuracy.documents["values"].mean() == pytest.approx(accuracy.value)
    assert found["lsa", "knn"].tuning.chosen == {"hidden": 1}
    assert found["lsa", "knn"].fit.exhibits["topics"]
    assert found["lsa", "perplexity"].status == "n/a"
    assert found["naive-bayes", "classification"].fit.about.supervised
    results.print()
    assert "unigram" in capsys.readouterr().out


@pytest.mark.filterwarnings("ignore:.*saved with other code")
def test_a_saved_model_opens_and_embeds_raw_text_as_it_did():
    expected = json.loads((FIXTURES / "embeddings.json").read_text())
    model = dg.load_model(FIXTURES / "model")
    np.testing.assert_allclose(model.embed(model.encode(list(expected))), list(expected.values()), atol=1e-5)
