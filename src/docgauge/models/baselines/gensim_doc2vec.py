"""gensim's Paragraph Vectors (Le and Mikolov 2014), the yardstick for `pv-dm` and `pv-dbow`."""

from collections.abc import Iterator
from typing import Literal, Self

import numpy as np
from gensim.models.doc2vec import Doc2Vec, TaggedDocument, train_document_dbow, train_document_dm_concat
from numpy.typing import NDArray

from docgauge.datasets.corpus import Corpus
from docgauge.errors import TrainingDiverged
from docgauge.models.base import Model
from docgauge.models.baselines.gensim_text import Pieces, by_word_id, gensim_options
from docgauge.models.space import Choice, Range
from docgauge.models.training import training_documents
from docgauge.settings import Count, Positive, Share


class GensimDoc2Vec(Model):
    """gensim's Doc2Vec, with repeatable training and inference."""

    name = "gensim-doc2vec"
    search_space = {
        "hidden": Choice(50, 100, 200),
        "epochs": Range(5, 40, log=True),
        "negatives": Range(2, 15),
        "sample": Choice(0.0, 1e-4, 1e-3, 1e-2),
        "learning_rate": Range(0.01, 0.1, log=True),
    }
    citation = """@inproceedings{rehurek2010software,
  author = {{\\v{R}}eh{\\r{u}}{\\v{r}}ek, Radim and Sojka, Petr},
  title = {Software framework for topic modelling with large corpora},
  booktitle = {Proceedings of the LREC 2010 Workshop on New Challenges for NLP Frameworks},
  pages = {45--50},
  year = {2010}
}"""

    mode: Literal["dbow", "dm"] = "dbow"
    """PV-DBOW, or PV-DM with its inputs concatenated (`dm_concat=1`)."""
    hidden: Count = 100
    epochs: Count = 20
    """Passes in training, and over each document in inference."""
    window: Count = 5
    """Words on each side, for `dm`."""
    negatives: Count = 5
    sample: Share = 0.0
    """Words more frequent than about this share are thinned at random; 0 keeps all."""
    learning_rate: Positive = 0.025

    def fit(self, train: Corpus, dev: Corpus | None = None) -> Self:
        documents = _Tagged(training_documents(train, self.name))
        model = self._untrained()
        model.build_vocab(documents)
        model.train(documents, total_examples=model.corpus_count, epochs=self.epochs)
        if not np.isfinite(model.syn1neg).all():
            raise TrainingDiverged(f"{self.name} diverged. Try a lower learning_rate.")
        self.counts_ = {key: int(model.wv.get_vecattr(key, "count")) for key in model.wv.index_to_key if key.isdigit()}
        self.inputs_, self.outputs_ = model.wv.vectors, model.syn1neg
        return self

    def embed(self, corpus: Corpus) -> NDArray[np.float32]:
        """`infer_vector`, but seeded by each document's content and not by Python's hash and earlier calls."""
        model = self._untrained()
        model.build_vocab_from_freq(dict(self.counts_))
        model.wv.vectors, model.syn1neg = self.inputs_, self.outputs_
        work = [np.zeros(model.layer1_size, np.float32) for _ in range(2 if self.mode == "dm" else 1)]
        step = train_document_dm_concat if self.mode == "dm" else train_document_dbow
        rates = np.linspace(model.alpha, model.min_alpha, self.epochs).tolist()
        pieces, unlocked = Pieces(corpus), np.ones(1, np.float32)

        vectors = np.zeros((len(corpus), self.hidden), np.float32)
        for row, digest in enumerate(corpus.sequences.digests(self.seed) >> np.uint64(32)):
            if not (document := pieces.of(row)):
                continue
            model.random.seed(digest)
            vectors[row] = (model.random.random_sample(self.hidden) - 0.5) / self.hidden
            frozen = {"learn_words": False, "learn_hidden": False, "doctags_lockf": unlocked}
            for rate in rates:
                for piece in document:
                    step(model, piece, [0], rate, *work, doctag_vectors=vectors[row : row + 1], **frozen)
        return vectors

    def word_vectors(self) -> NDArray[np.float32]:
        """The input vectors for `dm`. `dbow` has none, so its output vectors stand in."""
        rows = self.inputs_ if self.mode == "dm" else self.outputs_
        return by_word_id(list(self.counts_), rows, len(self.vocabulary))

    def _untrained(self) -> Doc2Vec:
        dm = int(self.mode == "dm")
        # An unsorted vocabulary keeps its rows when it is built again.
        return Doc2Vec(dm=dm, dm_concat=dm, sorted_vocab=0, **gensim_options(self))


class _Tagged:
    def __init__(self, corpus: Corpus) -> None:
        self._pieces, self._rows = Pieces(corpus), range(len(corpus))

    def __iter__(self) -> Iterator[TaggedDocument]:
        return (TaggedDocument(piece, [row]) for row in self._rows for piece in self._pieces.of(row))
