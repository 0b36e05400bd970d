"""Non-negative matrix factorisation of TF-IDF, through the scikit-learn adapter."""

from typing import Annotated

import numpy as np
from pydantic import Field
from sklearn.decomposition import NMF
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.pipeline import Pipeline, make_pipeline

import docgauge as dg


class Nmf(dg.SklearnModel):
    """Non-negative matrix factorisation of TF-IDF: each document is a sum of topics."""

    name = "nmf"
    citation = """@article{lee1999learning,
  author = {Lee, Daniel D. and Seung, H. Sebastian},
  title = {Learning the parts of objects by non-negative matrix factorization},
  journal = {Nature},
  volume = {401},
  pages = {788--791},
  year = {1999}
}"""
    search_space = {"hidden": dg.Choice(20, 50, 100), "use_idf": dg.Choice(True, False)}

    hidden: Annotated[int, Field(ge=1)] = 50
    epochs: Annotated[int, Field(ge=1)] = 100
    use_idf: bool = True

    def transformer(self) -> Pipeline:
        # The usual stopping rule looks at the whole batch, so a document's vector would depend on its
        # neighbours. With tol=0 every document gets the same number of sweeps.
        factors = NMF(self.hidden, max_iter=self.epochs, tol=0)
        return make_pipeline(TfidfTransformer(use_idf=self.use_idf), factors)

    def topic_weights(self) -> np.ndarray:
        return self.transformer_[-1].components_

    def document_topics(self, corpus: dg.Corpus) -> np.ndarray:
        """The weight that each topic adds to a document. A coefficient alone would depend on its topic's scale."""
        return self.embed(corpus) * self.topic_weights().sum(axis=1)
