import io
import zipfile

import numpy as np
import pytest
from sklearn.decomposition import PCA, FastICA, TruncatedSVD
from sklearn.feature_extraction.text import TfidfTransformer, TfidfVectorizer
from sklearn.manifold import TSNE
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer, Normalizer

import docgauge as dg

OWN_PARTS = """
import docgauge as dg
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

def halve(x):
    return x / 2

class Centre(TransformerMixin, BaseEstimator):
    def fit(self, x, y=None):
        self.mean_ = x.mean(axis=0)
        return self
    def transform(self, x):
        return x - self.mean_

class Centred(dg.SklearnModel):
    def transformer(self):
        return make_pipeline(Centre(), FunctionTransformer(halve))
"""


def test_a_pipeline_gives_what_it_gives_by_hand_and_survives_a_save(toy, tmp_path):
    def pipeline(**seed):
        return make_pipeline(TfidfTransformer(sublinear_tf=True), TruncatedSVD(4, n_iter=1, **seed))

    model = dg.create_model("sklearn", estimator=pipeline(), seed=3).fit(toy.train)
    expected = pipeline(random_state=3).fit(toy.train.counts.astype(float)).transform(toy.test.counts)
    model.save(tmp_path)
    for each in (model, dg.load_model(tmp_path), dg.create_model("sklearn", **model.params).fit(toy.train)):
        np.testing.assert_allclose(each.embed(toy.test), expected, atol=1e-6)


def test_a_vectoriser_is_given_the_texts(toy):
    union = make_union(TfidfVectorizer(analyzer="char", ngram_range=(2, 3)), TfidfVectorizer())
    model = dg.create_model("sklearn", estimator=union).fit(toy.train)
    expected = union.fit(toy.train.texts).transform(toy.test.texts)
    np.testing.assert_allclose(model.embed(toy.test).toarray(), expected.toarray(), atol=1e-6)


@pytest.mark.parametrize("estimator", ["sklearn.decomposition.PCA", FastICA(), make_pipeline(PCA(9), TruncatedSVD())])
def test_hidden_sets_the_last_size_whatever_input_is_needed(toy, estimator):
    assert dg.create_model("sklearn", estimator=estimator, hidden=3).fit(toy.train).embed(toy.test).shape == (45, 3)


def test_blocks_keep_their_order_and_the_corpus_is_left_alone(toy):
    many = toy.test.take(np.tile(np.arange(45), 50))
    model = dg.create_model("sklearn", estimator=Normalizer("l1", copy=False)).fit(toy.train)
    np.testing.assert_allclose(model.embed(many).toarray() * many.lengths[:, None], many.counts.toarray(), rtol=1e-6)


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"estimator": "NMF"}, "full path"),
        ({"estimator": "sklearn.decomposition.NMFF"}, "Choose from: .*NMF"),
        ({"estimator": {"class": "sklearn.decomposition.NMF", "n_component": 3}}, "Did you mean 'n_components'"),
        ({"estimator": "absent_library.Thing"}, "pip install absent_library"),
        ({"estimator": FunctionTransformer(np.sqrt)}, r"Subclass docgauge\.SklearnModel"),
        ({"estimator": Normalizer(), "hidden": 2}, "no n_components"),
        ({"estimator": TSNE()}, "has no `transform`"),
    ],
)
def test_what_cannot_work_gets_one_clear_message(toy, params, message):
    with pytest.raises(dg.InputError, match=message):
        dg.create_model("sklearn", **params).fit(toy.train)


def test_a_plugins_own_steps_load_after_its_file_has_moved(toy, tmp_path):
    for name in ("here", "there"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "centred.py").write_text(OWN_PARTS)
    dg.create_model(f"{tmp_path}/here/centred.py").fit(toy.train).save(tmp_path / "saved")
    loaded = dg.load_model(tmp_path / "saved", f"{tmp_path}/there/centred.py")
    expected = (toy.test.counts.toarray() - toy.train.counts.toarray().mean(axis=0)) / 2
    np.testing.assert_allclose(loaded.embed(toy.test), expected, atol=1e-6)
    assert type(loaded.transformer_[0]).__module__ == type(loaded).__module__


def test_a_saved_type_that_is_not_at_hand_is_refused_and_not_imported(toy, tmp_path, monkeypatch):
    (tmp_path / "stowaway.py").write_text("raise AssertionError('imported')")
    monkeypatch.syspath_prepend(tmp_path)
    model = dg.create_model("sklearn").fit(toy.train)
    old = zipfile.ZipFile(io.BytesIO(model.get_state()["skops"].tobytes()))
    with zipfile.ZipFile(changed := io.BytesIO(), "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(TruncatedSVD.__module__.encode(), b"stowaway"))
    with pytest.raises(dg.InputError, match=r"holds stowaway\.TruncatedSVD"):
        model.set_state({"skops": np.frombuffer(changed.getvalue(), np.uint8)})
