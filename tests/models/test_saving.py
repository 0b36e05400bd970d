import hashlib
import json
from pathlib import Path
from typing import Annotated

import numpy as np
import pytest
from scipy import sparse

import docgauge as dg
from docgauge.errors import DocgaugeWarning
from docgauge.settings import Added

PLUGIN = """
import pathlib, docgauge as dg
pathlib.Path(__file__).with_suffix(".ran").touch()
class {name}(dg.Model):
    def fit(self, train, dev=None):
        self.scale_ = 2
    def embed(self, corpus):
        return corpus.counts * self.scale_
"""


class Keeper(dg.Model):
    hidden: int = 3

    def fit(self, train, dev=None):
        self.weights_ = np.random.default_rng(self.seed).normal(size=(len(train.vocabulary), self.hidden))
        self.more_ = {"seen": train.counts[:2], "sizes": (1, [2.5, None, "č"])}

    def embed(self, corpus):
        return corpus.counts @ self.weights_


@pytest.fixture
def saved(toy, tmp_path):
    Keeper(hidden=4, seed=1).fit(toy.train).save(tmp_path / "saved")
    return tmp_path / "saved"


def edit(folder, **changes):
    file = folder / "model.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | changes))


def test_a_loaded_model_has_its_parameters_weights_and_recipe(saved, toy):
    original, loaded = Keeper(hidden=4, seed=1).fit(toy.train), dg.load_model(saved)
    assert loaded.params == {"hidden": 4, "seed": 1}
    assert sparse.issparse(loaded.more_["seen"])
    assert loaded.more_["sizes"] == (1, [2.5, None, "č"])
    np.testing.assert_array_equal(loaded.embed(list(toy.test.texts)), original.embed(toy.test))


def test_saving_again_replaces_the_model_and_leaves_other_files(saved, toy):
    (saved / "notes.txt").write_text("mine")
    Keeper(hidden=2).fit(toy.train).save(saved)
    assert dg.load_model(saved).weights_.shape[1] == 2
    assert sorted(file.suffix for file in saved.iterdir()) == [".json", ".npz", ".txt"]


@pytest.mark.parametrize("renames", [0, 1])
def test_a_save_that_is_cut_short_leaves_the_earlier_model(saved, toy, monkeypatch, renames):
    rename, allowed = Path.replace, iter(range(renames))

    def failing(source, target):
        if next(allowed, None) is None:
            raise OSError("No space left on device")
        return rename(source, target)

    monkeypatch.setattr(Path, "replace", failing)
    with pytest.raises(OSError, match="No space"):
        Keeper(hidden=2).fit(toy.train).save(saved)
    assert dg.load_model(saved).weights_.shape[1] == 4
    assert not list(saved.glob(".*"))


def test_what_cannot_be_saved_is_refused_before_anything_is_written(toy, tmp_path):
    with pytest.raises(dg.InputError, match="not trained"):
        Keeper().save(tmp_path / "a")
    model = Keeper().fit(toy.train)
    (tmp_path / "model.json").write_text("{}")
    with pytest.raises(dg.InputError, match="docgauge did not write it"):
        model.save(tmp_path)
    model.thing_ = object()
    with pytest.raises(dg.InputError, match=r"`thing_`.*get_state"):
        model.save(tmp_path / "a")
    assert [file.name for file in tmp_path.iterdir()] == ["model.json"]


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda folder: (folder / "model.json").unlink(), "not a saved model"),
        (lambda folder: (folder / "model.json").write_text('{"format": "docg'), "damaged"),
        (lambda folder: next(folder.glob("*.npz")).write_bytes(b"PK"), "missing or damaged"),
        (lambda folder: edit(folder, format_version=2), "Upgrade docgauge"),
        (lambda folder: edit(folder, vocabulary=3), "damaged at vocabulary"),
        (lambda folder: edit(folder, weights_sha256="../other"), "damaged at weights_sha256"),
    ],
)
def test_a_damaged_folder_gets_one_clear_message(saved, damage, message):
    damage(saved)
    with pytest.raises(dg.InputError, match=message):
        dg.load_model(saved)


def test_pickled_weights_are_refused(saved):
    file = next(saved.glob("*.npz"))
    np.savez(file, tree=np.array([{"an": "object"}], object))
    digest = hashlib.sha256(file.read_bytes()).hexdigest()
    file.rename(saved / f"weights-{digest[:16]}.npz")
    edit(saved, weights_sha256=digest)
    with pytest.raises(dg.InputError, match="not a file of weights"):
        dg.load_model(saved)


@pytest.mark.parametrize("name", ["stowaway", "models/stowaway.py:Stowaway"])
def test_no_code_in_the_folder_is_run_even_from_inside_it(saved, monkeypatch, name):
    (saved / "models").mkdir()
    (saved / "models" / "stowaway.py").write_text(PLUGIN.format(name="Stowaway"))
    edit(saved, model=name)
    monkeypatch.chdir(saved)
    with pytest.raises(dg.InputError, match="brings no code"):
        dg.load_model(".")
    assert not (saved / "models" / "stowaway.ran").exists()


def test_a_plugin_loads_from_the_study_or_a_named_file_and_warns_of_changed_code(saved, tmp_path, monkeypatch):
    edit(saved, model="traveller", params={})
    monkeypatch.chdir(tmp_path)
    with pytest.raises(dg.InputError, match="'traveller', whose class is not at hand"):
        dg.load_model(saved)
    (tmp_path / "models").mkdir()
    (tmp_path / "models" / "far.py").write_text(PLUGIN.format(name="Traveller"))
    for spec in (None, "models/far.py:Traveller"):
        with pytest.warns(DocgaugeWarning, match="other code"):
            assert dg.load_model(saved, spec).name == "traveller"


def test_a_model_saved_before_a_field_was_added_keeps_its_behaviour(toy, tmp_path):
    class Later(type(dg.create_model("tfidf"))):
        sharpen: Annotated[bool, Added(before=False)] = True

    dg.create_model("tfidf").fit(toy.train).save(tmp_path)
    with pytest.warns(DocgaugeWarning, match="other code"):
        assert dg.load_model(tmp_path, Later).sharpen is False
