import textwrap

import pytest

PLUGIN = '''
class {cls}(dg.Model):
    """Counts, scaled."""

    scale: float = {scale}

    def fit(self, train, dev=None):
        self.words_ = len(train.vocabulary)

    def embed(self, corpus):
        return corpus.counts * self.scale
'''


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Writes a file of a study in the working directory: `head`, then a small model if `cls` names one."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path / "site")

    def write(path, head="", cls=None, scale=2):
        file = tmp_path / path
        file.parent.mkdir(parents=True, exist_ok=True)
        model = "\nimport docgauge as dg\n" + PLUGIN.format(cls=cls, scale=scale) if cls else ""
        file.write_text(textwrap.dedent(head) + model)
        return file

    return write
