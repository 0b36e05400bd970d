"""One epoch of CD-1 against scikit-learn, and the Replicated Softmax's likelihood against its own training."""

from collections.abc import Iterator

import numpy as np
from sklearn.neural_network import BernoulliRBM
from timing import Ratio, race, seconds

import docgauge as dg
from docgauge.datasets.dataset import Dataset
from docgauge.datasets.packed import Packed
from docgauge.models.rbm.belief_network import occurrences
from docgauge.models.rbm.dbn import DBN

HIDDEN, BATCH = 500, 100


def contrastive_divergence(train: dg.Corpus, repeats: int) -> Ratio:
    """Each side starts afresh, and scikit-learn gets the same sparse float32 matrix."""
    matrix = occurrences(train)
    model = DBN(layers=(), hidden=HIDDEN, batch_size=BATCH, pretrain_epochs=1)
    peer = BernoulliRBM(HIDDEN, batch_size=BATCH, n_iter=1, random_state=0)

    def epoch() -> None:
        rng = np.random.default_rng(0)
        model._initialise(matrix.shape[1], rng)
        model._network.calibrate(matrix)
        model._pretrain(model._new_trainer(), Packed.from_counts(matrix), rng)

    ours, theirs, compilation = race(epoch, lambda: peer.fit(matrix), repeats)
    return Ratio(
        f"One CD-1 epoch, {matrix.shape[1]:,} × {HIDDEN}",
        "scikit-learn `BernoulliRBM`",
        [their / our for our, their in zip(ours, theirs, strict=True)],
        compile_seconds=compilation,
    )


def likelihood(data: Dataset, repeats: int) -> Ratio:
    test = data.test.take(data.test.lengths > 0)
    first = seconds(lambda: dg.create_model("rsm", epochs=1, ais_steps=1).fit(data.dev).log_likelihood(data.dev))
    shares, error = [], 0.0
    for seed in range(repeats):
        model = dg.create_model("rsm", hidden=50, epochs=30, seed=seed)
        training = seconds(lambda model=model: model.fit(data.train))
        shares.append(seconds(lambda model=model: model.log_likelihood(test)) / training)
        error = max(error, float(np.max(model.likelihood_error(test) / test.lengths)))
    note = f"Lower is better. Largest standard error at any length: {error:.4f} nats a word"
    return Ratio("`rsm` likelihood of test", "Training it for 30 epochs", shares, note=note, compile_seconds=first)


def measure(repeats: int) -> Iterator[Ratio]:
    data = dg.load_dataset("20ng")
    yield contrastive_divergence(data.train.take(data.train.lengths > 0), repeats)
    yield likelihood(data, repeats)
