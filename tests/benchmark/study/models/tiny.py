"""Small NumPy models that write down what they do, in the folder that TINY_LOG names."""

import os
import signal
import time
from pathlib import Path
from typing import Literal

import numpy as np
import psutil

import docgauge as dg
from docgauge.models.training import IterativeModel, Training


def note(event):
    with Path(os.environ["TINY_LOG"], "events").open("a") as log:
        print(event, os.getpid(), file=log)


def flag(name):
    return Path(os.environ["TINY_LOG"], name)


class Projection(dg.Model):
    hidden: int = 4
    shift: float = 0.0
    search_space = {"hidden": dg.Range(1, 12), "shift": dg.Range(0.0, 2.0)}

    def fit(self, train, dev=None):
        note(f"fit {self.name}")
        self.weights_ = np.random.default_rng(self.seed).normal(size=(len(train.vocabulary), self.hidden))
        return self

    def embed(self, corpus):
        return corpus.counts @ self.weights_ + self.shift


class Counts(dg.Model):
    deterministic = True

    def fit(self, train, dev=None):
        note("fit counts")
        return self

    def embed(self, corpus):
        return corpus.counts


class Descent(IterativeModel):
    """Learns word frequencies with momentum while its embedding drifts, so the two criteria choose apart."""

    epochs: int = 6
    rate: float = 1.0
    hidden: int = 3
    pause: float = 0.0
    likelihood_kind = "exact"
    search_space = {"rate": dg.Range(0.01, 2.0, log=True), "hidden": dg.Choice(2, 3, 8)}

    def _begin(self, train, rng):
        note("fit descent")
        size = len(train.vocabulary)
        self.logits_, self.weights_ = rng.normal(size=size), rng.normal(size=(size, self.hidden))

        def run_epoch(epoch, rng):
            note(f"epoch {epoch + 1}")
            time.sleep(self.pause)
            while flag(f"hold-{epoch + 1}").exists():
                time.sleep(0.02)
            seen = np.asarray(train.counts[rng.integers(len(train), size=60)].sum(0)).ravel()
            gradient = seen / seen.sum() - np.exp(self._log_probabilities())
            training.state["velocity"] = 0.5 * training.state["velocity"] + gradient
            self.logits_ += self.rate * training.state["velocity"]
            self.weights_ += rng.normal(size=self.weights_.shape)
            return float(np.abs(gradient).sum())

        training = Training(run_epoch, {"velocity": np.zeros(size)})
        return training

    def _log_probabilities(self):
        return self.logits_ - np.logaddexp.reduce(self.logits_)

    def embed(self, corpus):
        return corpus.counts @ self.weights_

    def log_likelihood(self, corpus):
        return corpus.counts @ self._log_probabilities()


class Faulty(Projection):
    """Goes wrong until the flag `mended` is set."""

    fault: Literal["raise", "nan", "exit", "crash", "kill", "hang"] = "raise"

    def fit(self, train, dev=None):
        super().fit(train)
        print("a model's own chatter")
        match "" if flag("mended").exists() else self.fault:
            case "raise":
                raise RuntimeError("the coffee ran out")
            case "nan":
                self.weights_[:] = np.nan
            case "exit":
                raise SystemExit(3)
            case "crash":
                os._exit(7)
            case "kill":
                os.kill(os.getpid(), signal.SIGKILL)
            case "hang":
                time.sleep(600)
        return self


LEAKED = []


class Hungry(Projection):
    megabytes: int = 0
    leak: bool = False

    def fit(self, train, dev=None):
        held = np.ones(self.megabytes * 2**20, np.uint8)
        if self.leak:
            LEAKED.append(held)
        note(f"resident {psutil.Process().memory_info().rss >> 20}")
        note(f"threads {os.environ['DOCGAUGE_THREADS']} {os.environ['OMP_NUM_THREADS']}")
        return super().fit(train)
