"""A model with a recipe of its own."""

import pytest

import docgauge as dg
from docgauge.benchmark.store.reading import read_entries

SMALL = {"recipe": {"vocabulary_size": 8}}


def values(results, model):
    return results.to_frame().query("model == @model and task != 'cost'").value.tolist()


@pytest.mark.parametrize("in_memory", [False, True])
def test_it_scores_as_on_a_dataset_with_that_recipe_and_shares_the_label_columns(study, in_memory):
    source = dg.load_dataset("toy.csv") if in_memory else "toy.csv"
    options = {"models": {"small": "descent", "whole": "descent"}, "tasks": ["retrieval", "knn", "perplexity"]}
    results = study.run(**options, datasets=source, params={"small": SMALL})
    direct = study.run(**options, datasets=dg.load_dataset("toy.csv", vocabulary_size=8), out=None)
    assert values(results, "small") == values(direct, "small") != values(results, "whole")

    summary = results.summary().query("status == 'done'")
    assert set(summary.dataset) == {"toy"}
    columns = summary.groupby("task").model.agg(set).to_dict()
    assert columns.pop("retrieval") == columns.pop("knn") == {"small", "whole"}
    assert columns == {"perplexity": {"whole"}, "perplexity (vocabulary_size=8)": {"small"}}
    assert results.to_frame().groupby("task").fingerprint.nunique().to_dict() == {
        "knn": 1,
        "perplexity": 2,
        "retrieval": 1,
    }
    assert results.compare("small", "whole").query("metric == 'perplexity'").difference.isna().all()
    ids = results.documents("toy", "knn").groupby("model").id.agg(list)
    assert ids["small"] == ids["whole"] == list(dg.load_dataset("toy.csv").test.ids)


def test_the_report_gives_each_vocabulary_and_says_why_perplexities_stand_apart(study, monkeypatch):
    monkeypatch.setattr("docgauge.reports.contents.Contents._figures", lambda _: ({}, {}))
    models = {"small": "descent", "twin": "descent", "whole": "descent"}
    params = {"small": SMALL, "twin": SMALL | {"hidden": 2}}
    results = study.run(models=models, params=params, tasks=["retrieval", "perplexity"])
    table = results.tables()["dataset-toy"].set_index("Model")
    assert table.loc[list(models), "Words"].tolist() == [8, 8, 29]
    assert table.loc["twin", "Perplexity (vocabulary_size=8)"] < 8
    assert table.loc["whole", "Perplexity (vocabulary_size=8)"] == "n/a"
    assert results.tables()["recipes"].values[1, :2].tolist() == ["toy", "For small and twin: vocabulary_size=8"]
    assert "small has a recipe of its own, with vocabulary_size=8." in results.compare("small", "whole").sentence[0]
    files = results._contents.files()
    assert "depends on the recipe" in files["leaderboard.md"].decode()
    assert "On toy we depart from it for small and twin, with vocabulary_size=8." in files["setup.md"].decode()


def test_a_model_that_has_only_a_likelihood_shows_its_vocabulary_too(study):
    results = study.run(models=["counts", "unigram"], params={"unigram": SMALL}, tasks=["retrieval", "perplexity"])
    assert results.tables()["dataset-toy"].set_index("Model").Words.to_dict() == {"counts": 29, "unigram": 8}


def test_every_way_of_giving_it_is_one_fit(study):
    assert (
        study.command(
            "--models counts --datasets toy.csv --tasks knn --set counts.recipe.vocabulary_size=all --out out"
        )
        == 0
    )
    assert study.fits() == ["counts"]
    study.run(models="counts", params={"counts": {"recipe": {"vocabulary_size": None}}})
    study.run(
        study.suite('datasets = ["toy.csv"]\nmodels = [{ name = "counts", recipe = { vocabulary_size = "all" } }]')
    )
    assert study.fits() == []
    scored = [entry for entry in read_entries([study.out]) if entry.model == "counts" and entry.scores]
    assert {entry.fit.params["recipe.vocabulary_size"] for entry in scored} == {"all"}


def test_the_datasets_own_value_is_no_other_recipe(study):
    study.run(models="descent", tasks="perplexity")
    study.fits()
    (entry,) = study.run(
        models="descent", tasks="perplexity", params={"descent": {"recipe": {"counts": "log"}}}
    ).entries
    assert (study.fits(), entry.reread) == ([], None)


@pytest.mark.filterwarnings("ignore:.*have no word of the vocabulary")
@pytest.mark.parametrize("folds", ["", "folds = 2"])
def test_dev_chooses_it_for_the_label_tasks_and_never_for_perplexity(study, folds):
    suite = study.suite(
        'datasets = ["toy.csv"]\ntasks = ["retrieval", "perplexity"]\ntuning = { trials = 2 }\n'
        f'[[models]]\nname = "both"\nspace = {{ "recipe.vocabulary_size" = [3, 25] }}\n{folds}'
    )
    plugin = study.folder / "models/both.py"
    plugin.write_text(
        "import docgauge as dg\n"
        "class Both(dg.Model):\n"
        "    likelihood_kind = 'exact'\n"
        "    def fit(self, train, dev=None): self.size_ = len(train.vocabulary)\n"
        "    def embed(self, corpus): return corpus.counts\n"
        "    def log_likelihood(self, corpus): return -__import__('math').log(self.size_) * corpus.lengths\n"
    )
    perplexity, retrieval = study.run(suite).entries
    assert retrieval.tuning.chosen == {"recipe.vocabulary_size": 25}
    assert retrieval.reread.summary["vocabulary_size"] == 25
    assert (perplexity.tuning, perplexity.reread, perplexity.scores[0].value) == (None, None, pytest.approx(29))


@pytest.mark.filterwarnings("ignore:.*have no word of the vocabulary")
def test_topics_stay_on_the_shared_recipe_for_a_model_without_a_likelihood_too(study):
    suite = study.suite(
        'datasets = ["toy.csv"]\nmodels = ["counts"]\ntasks = ["knn", { name = "topics", settings = { count = 3 } }]\n'
        "tuning = { trials = 2, recipe = { vocabulary_size = [3, 25] } }"
    )
    knn, topics = study.run(suite).entries
    assert knn.reread.summary["vocabulary_size"] == 25
    assert (topics.status, topics.reread) == ("done", None)


@pytest.mark.parametrize(("task", "is_tried"), [("knn", True), ("perplexity", False)])
def test_only_a_recipe_that_is_tried_brings_its_warnings(study, recwarn, task, is_tried):
    tuning = "tuning = { trials = 2, recipe = { vocabulary_size = [2, 25] } }"
    study.run(study.suite(f'datasets = ["toy.csv"]\nmodels = ["descent"]\ntasks = ["{task}"]\n{tuning}'))
    assert any("by a model's own recipe" in str(warning.message) for warning in recwarn) == is_tried


@pytest.mark.filterwarnings("ignore:.*have no word of the vocabulary")
def test_the_report_says_which_tasks_a_chosen_vocabulary_is_for(study, monkeypatch):
    monkeypatch.setattr("docgauge.reports.contents.Contents._figures", lambda _: ({}, {}))
    suite = study.suite(
        'datasets = ["toy.csv"]\nmodels = [{ name = "nmf", space = { hidden = [3, 4] } }]\n'
        'tasks = ["classification", "cost", { name = "topics", settings = { count = 3 } }]\n'
        "tuning = { trials = 4, recipe = { vocabulary_size = [2, 25] } }"
    )
    results = study.run(suite)
    scores = results.tables()["dataset-toy"].set_index("Model")
    assert scores.Words.dropna().to_dict() == {"nmf": 25}
    assert scores.loc["nmf", "Total (s)"] > scores.loc["nmf", "Fit (s)"]
    tuned = results.tables()["tuning"].set_index("Parameter")
    assert tuned.loc["hidden", "Search space"] == "3, 4"
    assert tuned.loc["recipe.vocabulary_size", "Chosen"] == "25. For topics: 2000"

    files = {name: content.decode() for name, content in results._contents.files().items()}
    assert "Held-out NPMI is of models with the dataset's vocabulary" in files["leaderboard.md"]
    assert "For classification and cost, vocabulary_size is instead chosen on dev: from 2 and 25" in files["setup.md"]
    assert "Searches for topics may have fewer (1). Each search tried all of its space." in files["setup.md"]


def test_nothing_is_trained_for_a_task_that_cannot_apply(study):
    suite = study.suite(
        'datasets = ["toy.csv"]\nmodels = [{ name = "projection", space = { hidden = [4] } }]\nseeds = 3\n'
        'tasks = ["knn", "perplexity"]\ntuning = { trials = 1, recipe = { vocabulary_size = [25] } }'
    )
    statuses = {(entry.task, entry.status) for entry in study.run(suite).entries}
    assert statuses == {("knn", "done"), ("perplexity", "n/a")}
    assert study.fits() == ["projection"] * 3


@pytest.mark.parametrize(("model", "tried", "is_derived"), [("nmf", [3], False), ("lsa", [2, 3, 4], True)])
def test_a_search_for_topics_keeps_a_topic_model_to_their_number(study, model, tried, is_derived):
    suite = study.suite(
        f'datasets = ["toy.csv"]\nmodels = [{{ name = "{model}", space = {{ hidden = [2, 3, 4] }} }}]\n'
        'tasks = ["knn", { name = "topics", settings = { count = 3 } }]\ntuning = { trials = 3 }'
    )
    knn, topics = study.run(suite).entries
    assert [trial.params["hidden"] for trial in knn.tuning.trials] == [2, 3, 4]
    assert [trial.params["hidden"] for trial in topics.tuning.trials] == tried
    assert topics.scores[0].details["derived"] is is_derived


@pytest.mark.parametrize(
    ("recipe", "cause"),
    [
        ({"test_size": 0.5}, "Unknown option of a model's recipe: 'test_size'"),
        ({"vocabulary_size": 0}, "vocabulary_size cannot be 0"),
        ("all", "a table of options"),
    ],
)
def test_a_bad_recipe_is_refused_before_any_training(study, recipe, cause):
    with pytest.raises(dg.InputError, match=cause):
        study.run(models=["counts", "projection"], params={"projection": {"recipe": recipe}})
    assert study.fits() == []


def test_a_plugins_own_field_called_recipe_stays_its_own(study):
    class Cook(dg.Model):
        recipe: dict[str, int] = {}

        def fit(self, train, dev=None):
            return self

        def embed(self, corpus):
            return corpus.counts[:, : self.recipe["columns"]]

    (entry,) = study.run(models=Cook, params={"cook": {"recipe": {"columns": 3}}}).entries
    assert (entry.status, entry.reread) == ("done", None)
