import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

import docgauge as dg
from docgauge.models.compute import runtime
from docgauge.models.compute.backend import tf

MODELS = ["docnade", "idocnade", "rsm", "dbn", "dbn-online", "pv-dm", "pv-dbow"]
HERE = Path(__file__).parent


@pytest.fixture(scope="module")
def reports():
    done = subprocess.run([sys.executable, "-P", HERE / "second_device.py"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


def documented_ops():
    section = (HERE.parents[1] / "docs" / "gpu.md").read_text(encoding="utf-8").split("## Ops")[1]
    return set(re.findall(r"`(\w+)`", "".join(line for line in section.splitlines() if line.startswith("|"))))


@pytest.mark.slow
@pytest.mark.parametrize("model", MODELS)
def test_the_gpu_path_stays_on_its_device_and_uses_only_documented_ops(reports, model):
    own = [report for report in reports if report["model"] == model]
    assert own
    for report in own:
        assert [device.rsplit("device:")[-1] for device in report["devices"]] == ["CPU:1"]
        assert set(report["traces"]) == {1}
        assert set(report["ops"]) - documented_ops() == set()
        assert report["moved"] < 1e-3
        if tf.test.is_built_with_cuda():
            assert report["without_gpu_kernel"] == []


@pytest.mark.gpu
@pytest.mark.parametrize("model", MODELS)
def test_a_gpu_repeats_itself_and_scores_as_the_cpu_does(toy, model):
    if not tf.config.list_physical_devices("GPU"):
        pytest.skip("no GPU")

    def precision(device):
        chosen = dg.create_model(model, kernel="tensorflow")
        frame = dg.run(models=[chosen], datasets=[toy], tasks=["retrieval"], device=device).to_frame()
        return frame.query("metric == 'precision@0.02'").value.item()

    on_gpu = precision("gpu")
    assert precision("gpu") == on_gpu
    assert on_gpu == pytest.approx(precision("cpu"), abs=0.05)


def test_a_missing_gpu_is_an_error_and_no_fallback(toy, monkeypatch):
    monkeypatch.setattr(tf.config, "list_physical_devices", lambda kind: [])
    with runtime.use_device("gpu"), pytest.raises(dg.InputError, match="finds none"):
        dg.create_model("docnade").fit(toy.train)
