"""Loads and trains a model in a new interpreter, whose globals and string hashes are not this one's."""

import os
import pickle
import subprocess
import sys
import tempfile
from pathlib import Path

from docgauge.catalogue.loading import Shipment
from docgauge.errors import NotApplicable
from docgauge.models import state
from docgauge.models.compute import runtime
from docgauge.models.conformance.probe import Answers, CheckFailed, Probe, answers
from docgauge.models.registry import model_class
from docgauge.models.saving import load_model

_START = f"import pickle, sys; sys.path[:] = pickle.load(sys.stdin.buffer); from {__name__} import serve; serve()"


def answers_elsewhere(probe: Probe) -> tuple[Answers, Answers]:
    """From the saved model, and from a new fit."""
    shipment = Shipment.of(probe.cls)
    if shipment is None:
        raise NotApplicable("its class is not in a file that another process can import")
    hash_seed = "2" if os.environ.get("PYTHONHASHSEED") == "1" else "1"
    with tempfile.TemporaryDirectory() as folder:
        probe.fitted.save(folder)
        request = pickle.dumps(sys.path) + pickle.dumps((shipment, probe.params, runtime.wanted_device(), Path(folder)))
        environment = os.environ | {"PYTHONHASHSEED": hash_seed}
        done = subprocess.run([sys.executable, "-P", "-c", _START], input=request, env=environment, capture_output=True)
        if done.returncode:
            last = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            raise CheckFailed(
                f"In a new process it fails with {last or f'exit status {done.returncode}'}.",
                "Let its file import all that it needs, and keep what `fit` learns in attributes that end in `_`.",
            )
        loaded, refitted = state.read(Path(folder, "answers.npz"))
    return loaded, refitted


def serve() -> None:
    shipment, params, device, folder = pickle.load(sys.stdin.buffer)
    probe = Probe(model_class(shipment.load()), params)
    with runtime.use_device(device):
        # Loading comes first: a fit could fill the very globals that a loaded model wrongly relies on.
        loaded = answers(load_model(folder, probe.cls), probe.test)
        state.write([loaded, probe.first_answers], folder / "answers.npz")
