import importlib
import sys

import pytest

import docgauge as dg
from docgauge.benchmark.registry import CRITERIA, list_tasks, task_class
from docgauge.catalogue import use_study
from docgauge.errors import DocgaugeWarning
from docgauge.models.registry import list_models, model_class


def listed(thorough=False):
    return {listing.name: listing for listing in list_models(thorough)}


def test_built_ins_are_listed_with_a_description():
    models = listed()
    assert {"docnade", "idocnade", "rsm", "dbn", "dbn-online", "pv-dm", "pv-dbow", "tfidf"} <= models.keys()
    assert {"retrieval", "knn", "classification", "perplexity"} <= {task.name for task in list_tasks()}
    assert all(each.description for each in [*models.values(), *list_tasks()])


def test_a_file_in_the_study_is_a_model(write, toy):
    write("models/mine.py", "from __future__ import annotations", "Scaled")
    assert (listed()["scaled"].description, listed()["scaled"].origin) == ("Counts, scaled.", "models/mine.py")
    model = dg.create_model("scaled", scale="3").fit(toy.train)
    assert (model.embed(toy.test) != 3 * toy.test.counts).nnz == 0


def test_a_study_can_lie_elsewhere(write, tmp_path):
    write("other/models/mine.py", cls="Scaled")
    assert "scaled" not in listed()
    with use_study(tmp_path / "other"):
        assert model_class("scaled").name == "scaled"


def test_a_task_is_a_plugin_in_the_same_way(write):
    write("benchmark/tasks/size.py", 'from docgauge import Task\nclass Size(Task):\n    """Dimensions."""')
    assert {task.name: task.description for task in list_tasks()}["size"] == "Dimensions."
    assert task_class("size") is task_class("benchmark/tasks/size.py:Size")
    with pytest.raises(dg.InputError, match=r"must be a subclass of docgauge\.Model"):
        model_class("benchmark/tasks/size.py:Size")


def test_a_file_may_be_named_like_an_installed_module(write):
    write("models/json.py", "import json\nVALUE = json.loads('7')", "Scaled", scale="VALUE")
    write("models/colorsys.py", "import colorsys\nVALUE = colorsys.ONE_THIRD", "Third", scale="VALUE")
    assert dg.create_model("scaled").scale == 7
    assert dg.create_model("third").scale == 1 / 3
    assert "models" not in sys.modules["json"].__file__


@pytest.mark.parametrize("statement", ["from sizes import SIZE", "from .sizes import SIZE"])
def test_a_plugin_imports_its_neighbours_as_they_are_now(write, statement):
    write("models/mine.py", statement, "Scaled", scale="SIZE")
    for size in (4, 50):
        write("models/sizes.py", f"SIZE = {size}")
        assert dg.create_model("scaled").scale == size
    assert "sizes" not in listed()


def test_only_models_are_listed(write):
    write("models/_base.py", cls="Base")
    write(
        "models/mine.py",
        """
        import collections
        from ._base import Base
        class Table(collections.UserDict): pass
        class _Private(Base): pass
        class Child(_Private):
            name = "my-child"
        class Grandchild(Child): pass
        """,
    )
    assert [name for name, each in listed().items() if each.origin.endswith(".py")] == ["my-child", "grandchild"]
    assert model_class("grandchild").name == "grandchild"


@pytest.mark.parametrize(
    ("head", "reason"),
    [
        ("import absent_thing", "pip install absent_thing"),
        ("from umap import UMAP", "pip install umap-learn"),
        ("import tqdm\nraise RuntimeError('boom')", "(broken.py, line 2)"),
        ("1 / 0", "ZeroDivisionError: division by zero (broken.py, line 1)"),
        ("x = undefined", "NameError"),
        ("import sys; sys.exit(3)", "SystemExit: 3"),
        ("from numpy import nothing", "cannot import name 'nothing'"),
        ("def (", "SyntaxError"),
    ],
)
def test_a_broken_plugin_is_listed_with_its_reason_and_breaks_nothing_else(write, head, reason):
    if "umap" in head and importlib.util.find_spec("umap"):
        pytest.skip("umap is installed")
    write("models/broken.py", head, "Broken")
    write("models/sound.py", cls="Sound")
    assert reason in listed()["broken"].problem
    assert not listed()["sound"].problem
    assert [dg.create_model(name).name for name in ("sound", "tfidf")] == ["sound", "tfidf"]
    with pytest.raises(dg.InputError, match=r"broken\.py cannot be imported") as caught:
        dg.create_model("broken")
    assert reason in str(caught.value)


def test_an_unreadable_file_does_not_take_the_name_of_a_built_in(write):
    write("models/tfidf.py", "def (")
    with pytest.warns(DocgaugeWarning, match=r"built-in model 'tfidf' is used, and not models/tfidf\.py: SyntaxError"):
        assert model_class("tfidf").__module__.startswith("docgauge.")


def test_a_studys_own_takes_precedence_over_a_built_in_with_a_notice(write, toy, tmp_path):
    dg.create_model("tfidf").fit(toy.train).save(tmp_path / "built-in")
    write("models/mine.py", cls="Tfidf")
    write("benchmark/tasks/mine.py", "import docgauge\nclass Knn(docgauge.Task): mine: int = 1")
    with pytest.warns(DocgaugeWarning, match=r"mine\.py:Tfidf is used as the model 'tfidf', in place of the built-in"):
        dg.create_model("tfidf", scale=5).fit(toy.train).save(tmp_path / "own")
    with pytest.warns(DocgaugeWarning, match="the task 'knn'"):
        assert task_class("knn").mine == 1
    assert [(each.origin, each.problem) for each in list_models() if each.name == "tfidf"] == [("models/mine.py", "")]
    assert dg.load_model(tmp_path / "own").scale == 5
    assert dg.load_model(tmp_path / "built-in").frequency == "log"


def test_criteria_are_named_in_the_plural(write):
    write("site/lab_criteria.py", "import docgauge\nclass A(docgauge.Criterion): pass\nclass B(A): pass")
    write("site/lab_criteria-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: lab-criteria\nVersion: 1\n")
    write("site/lab_criteria-1.dist-info/entry_points.txt", "[docgauge.criteria]\nlab = lab_criteria:A\n")
    importlib.invalidate_caches()
    assert CRITERIA.load("lab").name == "lab"
    with pytest.raises(dg.InputError, match="has several criteria"):
        CRITERIA.load("site/lab_criteria.py")


def test_a_script_that_is_no_plugin_is_never_run(write, tmp_path):
    write("models/train.py", "open('ran', 'w').close()")
    assert "train" not in listed(thorough=True)
    assert not (tmp_path / "ran").exists()


def test_a_failure_behind_a_large_library_shows_when_asked_for(write):
    write("site/weighty.py")
    write("models/mine.py", "import weighty\nweighty.absent", "Scaled")
    assert not listed()["scaled"].problem
    assert "weighty" not in sys.modules
    assert "AttributeError" in listed(thorough=True)["scaled"].problem


def test_two_models_with_one_name_are_an_error_that_names_both(write):
    write("models/a.py", cls="Twin")
    write("models/b.py", cls="Twin")
    with pytest.raises(dg.InputError, match=r"models/a\.py:Twin and models/b\.py:Twin"):
        model_class("twin")
    assert model_class("models/b.py:Twin").name == "twin"


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("idocnad", "Did you mean 'idocnade'"),
        ("absent.py:One", "no file absent.py"),
        ("two.py:Onne", "Choose from: One, Two"),
        ("two.py", "two.py:One or two.py:Two"),
        ("none.py", "has no model"),
        ("none.py:Plain", "is not a model"),
    ],
)
def test_a_wrong_name_gets_one_clear_message(write, spec, message):
    write("two.py", "import docgauge\nclass One(docgauge.Model): pass", "Two")
    write("none.py", "class Plain: pass")
    with pytest.raises(dg.InputError, match=message):
        model_class(spec)


def test_an_entry_point_gives_its_name_and_is_listed_without_an_import(write):
    write("site/lab_models/__init__.py", "import weighty_lab")
    write("site/weighty_lab.py")
    write("site/lab_models/deep.py", "import weighty_lab", "Scaled")
    write("site/lab_models-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: lab-models\nVersion: 1\n")
    points = "[docgauge.models]\nlab = lab_models.deep:Scaled\ngone = lab_gone:Model\n"
    write("site/lab_models-1.dist-info/entry_points.txt", points)
    importlib.invalidate_caches()
    models = listed()
    assert (models["lab"].description, models["lab"].origin) == ("Counts, scaled.", "package lab-models")
    assert "lab_gone" in models["gone"].problem
    assert "lab_models" not in sys.modules
    assert dg.create_model("lab").name == "lab"
