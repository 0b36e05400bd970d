"""Made the fixtures beside it, once, with the source of 0.1.0 on the path. See README.md."""

import contextlib
import csv
import io
import json
import os
import shutil
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline

import docgauge as dg
from docgauge.cli import main

HERE = Path(__file__).resolve().parent
STORED = HERE / "stored"
PLUGINS = Path(dg.__file__).parents[2] / "models"

THEMES = {
    "farm": "wheat barley harvest tractor cattle İzmir Straße crude_oil".split(),
    "space": "orbit rocket launch moon planet comet don't ﬁeld".split(),
    "health": "covid19 vaccine nurse clinic fever ward doctor's X-ray".split(),
}
COMMON = "the report today people week".split()
TEXTS = [
    "don't",
    "covid19",
    "İzmir",
    "Straße STRASSE ﬁeld field",
    "crude_oil doctor's X-ray",
    "rocket\u00admoon wheat\u200bbarley",
    "The wheat harvest in İzmir: don't launch the covid19 rocket, rocket, rocket.",
    "zebra",
]
SMALL = {"hidden": 4, "epochs": 3}
DEEP = SMALL | {"layers": [6], "pretrain_epochs": 1}
MODELS = {
    "docnade": ("docnade", SMALL),
    "idocnade": ("idocnade", SMALL | {"softmax": "full"}),
    "rsm": ("rsm", SMALL),
    "dbn": ("dbn", DEEP),
    "dbn-online": ("dbn-online", DEEP),
    "pv-dm": ("pv-dm", SMALL | {"window": 1}),
    "pv-dbow": ("pv-dbow", SMALL),
    "random": ("random", {"hidden": 4}),
    "unigram": ("unigram", {}),
    "tfidf": ("tfidf", {}),
    "lsa": ("lsa", {"hidden": 4}),
    "lda": ("lda", SMALL),
    "word2vec": ("word2vec", SMALL | {"sample": 0}),
    "word2vec-file": ("word2vec", {"vectors": "vectors.txt"}),
    "gensim-doc2vec": ("gensim-doc2vec", SMALL),
    "sklearn": ("sklearn", {"estimator": "sklearn.decomposition.PCA", "hidden": 4}),
    "precomputed": ("precomputed", {"folder": "rows"}),
    "projection": ("projection", {}),
    "nmf": (f"{PLUGINS}/nmf.py", SMALL),
    "prodlda": (f"{PLUGINS}/prodlda.py", SMALL),
}


def command(*arguments):
    with contextlib.redirect_stdout(io.StringIO()) as printed, contextlib.suppress(SystemExit):
        main([str(argument) for argument in arguments])
    return printed.getvalue()


def write_json(path, content):
    path.write_text(json.dumps(content) + "\n", encoding="utf-8")


def write_corpus(path, count, seed):
    rng = np.random.default_rng(seed)
    with open(path, "w", encoding="utf-8", newline="") as file:
        rows = csv.writer(file, lineterminator="\n")
        rows.writerow(["label", "text"])
        for row in range(count):
            label = list(THEMES)[row % 3]
            sources = [THEMES[label], THEMES[rng.choice(list(THEMES))], COMMON]
            rows.writerow([label, " ".join(rng.choice(sources[rng.integers(3)]) for _ in range(rng.integers(6, 14)))])


def outputs(model, texts):
    found = {"texts": texts}
    if model.can("embed"):
        vectors = model.embed(texts)
        found["embed"] = (vectors.toarray() if sparse.issparse(vectors) else vectors).tolist()
    if model.can("log_likelihood"):
        found["log_likelihood"] = model.log_likelihood(model.encode(texts)).tolist()
    for ability in ("topic_weights", "word_vectors"):
        if model.can(ability):
            found[ability] = np.round(getattr(model, ability)().astype(float), 6).tolist()
    return found


def save_models(data):
    Path("vectors.txt").write_text("don 1 0\ncovid 0.5 0.5\ni\u0307zmir 0 1\nwheat 0.2 0.9\n", encoding="utf-8")
    command("data", "news", "--export", "rows")
    for split in ("train", "dev", "test"):
        texts = getattr(data, split).texts
        np.save(f"rows/{split}.npy", [[text.count(letter) for letter in "aeiou"] for text in texts])
    for name, (kind, params) in MODELS.items():
        model = dg.create_model(kind, **params)
        model.fit(data.train, dev=data.dev)
        model.save(STORED / "models" / name)
    shutil.rmtree("rows")
    os.remove("vectors.txt")

    # A transformer becomes a model only by way of a run.
    letters = make_pipeline(TfidfVectorizer(analyzer="char"), TruncatedSVD(4))
    dg.run(models={"letters": letters}, datasets=[data], tasks=["retrieval"], out="letters")
    shutil.copytree(next(Path("letters").glob("jobs/*/weights/final")), STORED / "models/sklearn-text")
    shutil.rmtree("letters")

    for folder in (STORED / "models").iterdir():
        texts = list(data.test.texts[:3]) if folder.name == "precomputed" else TEXTS
        model = dg.load_model(folder, f"{PLUGINS}/{folder.name}.py" if folder.name in ("nmf", "prodlda") else None)
        write_json(STORED / "outputs" / f"{folder.name}.json", outputs(model, texts))


def save_search_index():
    command("train", "lsa", "news", "--set", "hidden=4", "--out", STORED / "searchable")
    hits = {query: json.loads(command("search", STORED / "searchable", query, "--json")) for query in TEXTS[:3]}
    write_json(STORED / "outputs/search.json", hits)


def save_results():
    results = dg.run("benchmark/small.toml", out=STORED / "results", device="cpu")
    results.summary().to_csv(STORED / "outputs/summary.csv", index=False)
    # The release stores these scores, and then fails to report them.
    with contextlib.suppress(Exception):
        tasks = ["retrieval", "silent", "median", "misnamed"]
        dg.run(models=["tfidf", "projection"], datasets=["news"], tasks=tasks, seeds=2, out=STORED / "careless")
    for folder in (STORED / "results", STORED / "careless"):
        shutil.rmtree(folder / "report", ignore_errors=True)
        shutil.rmtree(folder / ".locks")
        for file in folder.rglob("error.log"):
            file.unlink()


if __name__ == "__main__":
    os.chdir(HERE / "study")
    (STORED / "outputs").mkdir(parents=True)
    write_corpus("datasets/news.csv", 90, seed=0)
    write_corpus("datasets/later.csv", 30, seed=1)
    save_models(dg.load_dataset("news"))
    save_search_index()
    save_results()
