"""The parts, and the settings by which rows are divided among them."""

from dataclasses import dataclass

PARTS = ("train", "validation", "test", "unused")
TRAIN, VALIDATION, TEST, UNUSED = range(4)
UNPLACED = -1
DEFAULT_FOLDS = 5
PART_WORDS = {
    **dict.fromkeys(("train", "training"), TRAIN),
    **dict.fromkeys(("validation", "validate", "valid", "val", "dev"), VALIDATION),
    **dict.fromkeys(("test", "testing", "holdout"), TEST),
}


@dataclass(frozen=True)
class Design:
    """`sizes` are the shares of training, validation and test; `spelled` is how they were given.

    With `folds`, folds of the training rows choose the model; without, the validation part does.
    Models are fitted on a `sample` of about so many training rows, if there are more.
    With `naive_baseline`, the baseline in time is a naive forecast; studies of 0.2.0 keep the mean.
    """

    sizes: tuple[float, float, float]
    spelled: str
    folds: int | None = None
    seed: int = 0
    gap: str | None = None
    balance: str | None = None
    infer: bool = True
    sample: int | None = None
    naive_baseline: bool = False


@dataclass(frozen=True)
class Period:
    """The first and last time in a part at its first split; dates in microseconds since 1970."""

    part: int
    first: int | float
    last: int | float
