import numpy as np
from scipy.optimize import nnls

import docgauge as dg
from docgauge.catalogue.versions import code_version


def test_a_vector_is_the_best_non_negative_mixture_of_the_topics(toy):
    model = dg.create_model("nmf", hidden=3).fit(toy.train)
    rows = model.transformer_[0].transform(toy.test.counts).toarray()
    expected = [nnls(model.topic_weights().T, row)[0] for row in rows]
    np.testing.assert_allclose(model.embed(toy.test), expected, atol=1e-5)
    assert sorted({"wheat", "orbit", "goal"} & set(topic) for topic in model.topics(9)).count(set()) == 0


def test_a_documents_topics_add_up_to_its_reconstruction(toy):
    model = dg.create_model("nmf", hidden=3).fit(toy.train)
    rebuilt = model.embed(toy.test) @ model.topic_weights()
    np.testing.assert_allclose(model.document_topics(toy.test).sum(axis=1), rebuilt.sum(axis=1))


def test_it_keeps_the_version_under_which_its_results_are_stored():
    assert code_version(type(dg.create_model("nmf"))) == "61c67f9a38d7a9f0"
