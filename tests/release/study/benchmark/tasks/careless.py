import numpy as np

import docgauge as dg


class Silent(dg.Task):
    """Does not apply, and gives no reason."""

    def score(self, subject):
        raise dg.NotApplicable


class Median(dg.Task):
    """Names a statistic that does not exist."""

    def score(self, subject):
        values = np.linspace(0, 1, len(subject.data.test))
        return [dg.Score("median", 0.5, statistic="median", documents={"values": values})]


class Misnamed(dg.Task):
    """Keeps its documents under a key that means nothing."""

    def score(self, subject):
        values = np.linspace(0, 0.5, len(subject.data.test))
        return [dg.Score("share", 0.25, statistic="mean", documents={"shares": values})]
