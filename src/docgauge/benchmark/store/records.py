"""One type for each thing that is stored. A record is validated when it is made, and again when it is read."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from docgauge.errors import Lacking, NotApplicable

# A plugin may declare these loosely, as None or as 1.
Text = Annotated[str, BeforeValidator(lambda value: str(value or ""))]
Flag = Annotated[bool, BeforeValidator(bool)]

Judged = Literal["embedding", "likelihood"]


class Record(BaseModel):
    """A field that is added later needs a default, which is what the records from before it then read as."""

    model_config = ConfigDict(frozen=True)


class Reason(Record):
    """Why there is no score: `subject` lacks what `text` names, or `text` states it in a task's or a model's words."""

    text: str = ""
    kind: Literal["stated", "lacks"] = "stated"
    subject: str = ""

    @classmethod
    def of(cls, error: NotApplicable) -> Self:
        if isinstance(error, Lacking):
            return cls(kind="lacks", subject=error.subject, text=error.thing)
        return cls(text=str(error))

    def __str__(self) -> str:
        return str(Lacking(self.subject, self.text)) if self.kind == "lacks" else self.text


class Traits(Record):
    """What a model declares of itself."""

    description: Text = ""
    citation: Text = ""
    pretrained: Flag = False
    deterministic: Flag = False
    supervised: Flag = False
    """True for a task's references alone."""
    likelihood_kind: Text = ""
    code_version: str = ""
    reads: Literal["words", "text"] = "words"


class Environment(Record):
    """Where something ran."""

    hardware: str = ""
    threads: int | None = None
    device: str = "cpu"
    kernel: str | None = None
    libraries: dict[str, str] = {}


class Best(Record):
    """A fit's best score by one dev criterion."""

    value: float
    epoch: int | None = None
    """The pass whose weights were kept. None for a model that is scored as it returns."""
    title: str = ""
    """The criterion's name in a sentence, after "dev"."""
    judges: Judged = "embedding"


class Fit(Record):
    """One trained model."""

    key: str
    model: str
    """The registry's name."""
    params: dict[str, Any] = {}
    about: Traits = Traits()
    environment: Environment | None = None
    curve: list[dict[str, int | float]] = []
    """A point a pass: epoch, seconds, and where measured the loss and `dev_CRITERION`."""
    selected: dict[str, Best] = {}
    """By criterion."""
    cost: dict[str, float] = {}
    """fit_seconds and peak_memory_mb."""
    weights: dict[str, list[float]] = {}
    """For each saved set of weights, a few outputs by which it is recognised."""
    not_applicable: Reason | None = None
    """Why the model refused these data."""
    exhibits: dict[str, Any] = Field(default={}, exclude=True)
    """Topics, neighbours, a map and losses by word. They are stored apart, and joined to the fit when it is read."""


class Trial(Record):
    params: dict[str, Any]
    value: float | None = None
    """Its dev score, in the mean over any folds. None if it has none."""
    fits: dict[str, dict[str, float]] = {}
    """By the name of its jobs, each criterion's dev score."""
    error: str = ""


class Tuning(Record):
    """The search that chose a fit's hyper-parameters."""

    criterion: str
    space: dict[str, dict[str, Any]]
    """By parameter: `{"values": [...]}` or `{"low": ..., "high": ..., "log": ...}`."""
    trials: list[Trial]
    chosen: dict[str, Any]
    folds: int = 0
    """The folds of train over which each trial was averaged; 0 where it was scored on dev."""
    seed: int = 0
    complete: bool = True
    """False if a trial failed by anything but divergence, so that the next run tries it again."""
