"""The interface of a dev criterion: a score by which weights and hyper-parameters are chosen."""

from typing import TYPE_CHECKING, ClassVar, Literal

from docgauge.settings import Configurable

if TYPE_CHECKING:
    from docgauge.benchmark.task import Subject
    from docgauge.datasets.dataset import Dataset
    from docgauge.models.base import Model

Judged = Literal["embedding", "likelihood"]


class Criterion(Configurable):
    """A score on dev. The dataset that it is given has an empty test split."""

    version: ClassVar[int] = 1
    """Raised whenever a built-in criterion's scores change, so that stored fits are not reused."""
    title: ClassVar[str] = ""
    """Its name in a sentence, after "dev"."""
    higher_is_better: ClassVar[bool] = True
    judges: ClassVar[Judged] = "embedding"
    """What of a model it looks at, and so what reports show of the weights that it chose."""

    def applies(self, model: "Model", data: "Dataset") -> bool:
        """Whether `model`, which may not be trained yet, can be scored on `data`."""
        return True

    def score(self, subject: "Subject") -> float:
        raise NotImplementedError

    def prefers(self, value: float, than: float) -> bool:
        return value > than if self.higher_is_better else value < than
