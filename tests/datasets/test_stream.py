import functools
import gzip
import tracemalloc

import pytest

import docgauge as dg
from docgauge.datasets.corpus import Corpus


@pytest.mark.parametrize("options", [{}, {"vocabulary_size": 9, "max_df": 0.33}, {"vocabulary": ["moon", "goal"]}])
def test_a_stream_gives_the_training_split_of_the_loaded_file(toy_csv, write, options):
    header, *lines = toy_csv.read_text().splitlines()
    splits = ["train"] * 5 + ["dev", "test"]
    table = f"{header},split\n" + "".join(f"{line},{splits[row % 7]}\n" for row, line in enumerate(lines * 10))
    path = write("big.csv.gz", gzip.compress(table.encode()))
    with pytest.warns(UserWarning, match="big:"):
        train = dg.load_dataset(path, **options).train
    stream = dg.stream_dataset(path, **options)
    assert (len(stream), stream.vocabulary, stream.recipe) == (len(train), train.vocabulary, train.recipe)
    for size in (300, 1100):
        batches = list(stream.batches(size))
        assert {len(batch) for batch in batches[:-1]} == {size}
        assert functools.reduce(Corpus.followed_by, batches).fingerprint == train.fingerprint


def test_memory_does_not_grow_with_the_file(write):
    def peak(documents):
        path = write("long.txt", ("wheat barley" + " " * 200 + "harvest\n") * documents)
        tracemalloc.start()
        try:
            assert sum(map(len, dg.stream_dataset(path, stop_words=None).batches(100))) == documents
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(10)
    assert peak(20_000) < 1.2 * peak(4000)


def test_what_cannot_stream_is_refused(write):
    with pytest.raises(dg.InputError, match="only text streams"):
        dg.stream_dataset(write("a.svm", "x 1:2\n"))
    path = write("a.txt", "cat\ndog\n")
    with pytest.raises(dg.InputError, match="holds no documents out"):
        dg.stream_dataset(path, dev_size=1)
    stream = dg.stream_dataset(path)
    path.write_text("cat\n")
    with pytest.raises(dg.InputError, match="changed while in use"):
        list(stream.batches(1))
