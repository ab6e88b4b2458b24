"""The model that a study hands out: a plain pipeline from a raw table to predictions."""

from sklearn.pipeline import Pipeline
from threadpoolctl import threadpool_limits

from unseen.core.errors import UnseenError, first_line
from unseen.fitting.candidates import Candidate
from unseen.fitting.dataset import Dataset
from unseen.fitting.estimators import fit, quietly
from unseen.fitting.preparing import ReadColumns, preparer


def unfitted_steps(candidate: Candidate) -> Pipeline:
    return Pipeline([("prepare", preparer(candidate.preparation)), ("model", candidate.estimator)])


def fit_final(steps: Pipeline, reader: ReadColumns, data: Dataset) -> Pipeline:
    try:
        # One thread, as in the folds: sums in another order would be other predictions.
        with quietly(), threadpool_limits(1):
            fitted = fit(steps, data.features, data)
    except Exception as error:
        raise UnseenError(
            "refit-failed",
            f"the winner could not be fitted on all its rows ({first_line(error)}). "
            "Select again without it.",
        ) from error
    return Pipeline([("read", reader), *fitted.steps])
