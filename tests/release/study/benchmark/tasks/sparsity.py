from scipy import sparse

import docgauge as dg


class Sparsity(dg.Task):
    """The share of a test embedding that is not zero."""

    def score(self, subject):
        vectors = sparse.csr_matrix(subject.embedding("test"))
        shares = vectors.getnnz(axis=1) / vectors.shape[1]
        documents = {"values": shares}
        return [dg.Score("filled", shares.mean(), higher_is_better=False, statistic="mean", documents=documents)]
