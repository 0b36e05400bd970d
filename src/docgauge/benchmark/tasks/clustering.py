"""Whether documents fall into their labels' groups without being told them."""

import warnings

import numpy as np
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import normalized_mutual_info_score
from sklearn.metrics.cluster import contingency_matrix
from threadpoolctl import threadpool_limits

from docgauge.benchmark.measures.predictions import label_numbers
from docgauge.benchmark.measures.similarity import unit_rows
from docgauge.benchmark.score import Score
from docgauge.benchmark.task import Subject, Task
from docgauge.benchmark.tasks.inputs import indicators
from docgauge.errors import NotApplicable
from docgauge.settings import Count


class Clustering(Task):
    """The agreement of k-means clusters of the test embeddings with the labels."""

    name = "clustering"

    restarts: Count = 10
    """Runs of k-means. The tightest clustering is kept, so labels play no part in the choice."""

    def score(self, subject: Subject) -> list[Score]:
        (labels,) = indicators(subject.data, "test")
        # A partition can only be compared with a partition.
        single = labels.sum(axis=1) == 1
        truth = label_numbers(labels[single])
        if (clusters := len(np.unique(truth))) < 2:
            raise NotApplicable("clustering needs test documents with one label each, and two labels among them")
        points = unit_rows(subject.embedding("test")[single])
        # Threads would add their sums in any order. Fewer distinct points than clusters is a fair, low score.
        with threadpool_limits(1), warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            predicted = KMeans(clusters, n_init=self.restarts, random_state=0).fit_predict(points).astype(truth.dtype)

        nmi = normalized_mutual_info_score(truth, predicted)
        purity = contingency_matrix(truth, predicted).max(axis=0).sum() / len(truth)
        documents = {"predicted": predicted, "truth": truth}
        details = {"clusters": clusters, "left_out": int(np.sum(~single))}
        return [
            Score("nmi", float(nmi), True, "nmi", documents, details=details),
            Score("purity", float(purity), True, "purity", documents, details=details),
        ]
