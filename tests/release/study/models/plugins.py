import numpy as np

import docgauge as dg


class Projection(dg.Model):
    """Projects the counts at random."""

    hidden: int = 4
    search_space = {"hidden": dg.Choice(2, 6)}

    def fit(self, train, dev=None):
        self.weights_ = np.random.default_rng(self.seed).normal(size=(len(train.vocabulary), self.hidden))

    def embed(self, corpus):
        return corpus.counts @ self.weights_


class Broken(Projection):
    """Fails in training."""

    search_space = {}

    def fit(self, train, dev=None):
        raise RuntimeError("this model never trains")
