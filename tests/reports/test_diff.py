from docgauge.reports.analysis.board import Board
from docgauge.reports.tables.diff import Diff


def verdicts(before, after):
    return {change.model: change.verdict for change in Diff(Board(before), Board(after)).changes}


def test_each_kind_of_change(seeds):
    usual = [0.50, 0.51, 0.52]
    after = {
        "same": usual,
        "noise": [0.505, 0.52, 0.515],
        "better": [0.80, 0.81, 0.82],
        "worse": [0.20, 0.21, 0.22],
        "failed": [0.5, None, 0.5],
        "new": usual,
    }
    before = [entry for model in [*after.keys() - {"new"}, "gone"] for entry in seeds(model, usual)]
    found = verdicts(before, [entry for model, values in after.items() for entry in seeds(model, values)])
    assert found == {model: model for model in [*after, "gone"]}


def test_less_perplexity_is_better(seeds):
    before, after = (seeds("A", values, task="perplexity") for values in ([900, 901, 902], [500, 501, 502]))
    assert verdicts(before, after) == {"A": "better"}


def test_scores_of_other_data_or_settings_are_not_tested(seeds):
    assert verdicts(seeds("A", [0.5] * 3), seeds("A", [0.9] * 3, fingerprint="new")) == {"A": "other data"}
    assert verdicts(seeds("A", [0.5] * 3), seeds("A", [0.9] * 3, settings={"k": 1})) == {"A": "other task"}


def test_changed_inputs_are_named(seeds):
    changes = Diff(Board(seeds("A", [0.5], params={"hidden": 50})), Board(seeds("A", [0.6], params={"hidden": 200})))
    assert changes.causes() == ["hidden: 50 → 200 (A on d)"]
    assert "With one seed" in changes.summary()[-1]


def test_a_model_that_one_side_never_ran_is_named_and_not_tabulated(seeds):
    changes = Diff(Board([*seeds("A", [0.5]), *seeds("B", [0.5]), *seeds("A", [0.5], "e")]), Board(seeds("A", [0.9])))
    assert [row[0].text for table in changes.tables() for row in table.rows] == ["A"]
    assert "Only in A: B on d; A on e." in changes.summary()
