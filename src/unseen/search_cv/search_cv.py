"""GridSearchCV with another `fit`. Arguments, routing, results and predictions are its own."""

import time
from typing import Any, Self

import numpy as np
from scipy.sparse import issparse
from sklearn import get_config
from sklearn.base import clone, is_classifier
from sklearn.model_selection import GridSearchCV, ParameterGrid, check_cv
from sklearn.utils import get_tags, indexable

from unseen.core.arrays import Ints
from unseen.core.progress import Progress
from unseen.core.sklearn_private import (
    MultimetricScorer,
    check_method_params,
    check_refit_for_multimetric,
    fit_context,
    format_results,
    get_routed_params,
    get_scorers,
    has_callbacks,
    insert_error_scores,
    overrides_search,
    report_fit_failures,
    scorers_in,
    select_best_index,
)
from unseen.loop.inputs import Data, row_count
from unseen.loop.schedule import fit_all
from unseen.loop.shortcuts.ridge import fitted_in_one_pass
from unseen.loop.steps import steps_of
from unseen.loop.workers import Workers
from unseen.search_cv.candidates import configured, has_hooks, survive_cloning
from unseen.search_cv.judge import GridJudge


class SearchCV(GridSearchCV):  # type: ignore[misc]
    """A faster `GridSearchCV`, with the same arguments, attributes, scores and choice.

    A pipeline's unchanged steps are fitted once for each fold. Ridge's alphas, the k of nearest
    neighbours, boosting rounds and forest sizes each come from one fit, wherever that is exact.

    Parameters
    ----------
    estimator : estimator
        Any scikit-learn estimator or pipeline.
    param_grid : dict or list of dict
        The values to try for each hyperparameter.
    scoring, n_jobs, refit, cv, verbose, pre_dispatch, error_score, return_train_score
        As for `sklearn.model_selection.GridSearchCV`.

    Examples
    --------
    >>> import unseen
    >>> from sklearn.linear_model import Ridge
    >>> X, y = [[n] for n in range(20)], list(range(20))
    >>> unseen.SearchCV(Ridge(), {"alpha": [0.1, 100]}).fit(X, y).best_params_
    {'alpha': 0.1}
    """

    def fit(self, X: Any, y: Any = None, **params: Any) -> Self:
        """Score every combination of settings on every fold, and refit the best on all rows."""
        if self._needs_the_plain_search() or not self._searched(X, y, params):
            super().fit(X, y, **params)
        return self

    def _needs_the_plain_search(self) -> bool:
        """For what only scikit-learn can do: callbacks, other arrays, a subclass's search."""
        is_changed = overrides_search(type(self), GridSearchCV)
        return is_changed or has_callbacks(self) or get_config()["array_api_dispatch"]

    @fit_context(prefer_skip_nested_validation=False)  # type: ignore[untyped-decorator]
    def _searched(self, X: Any, y: Any, params: dict[str, Any]) -> bool:
        """False, before anything is fitted, for candidates that the loop would treat otherwise."""
        scorer, chosen_by = get_scorers(self)
        X, y = indexable(X, y)
        base, settings = clone(self.estimator), list(ParameterGrid(self.param_grid))
        if has_hooks(base, settings):
            return False
        estimators = configured(base, settings)
        is_odd_kernel = not _is_square(X) and any(map(_is_pairwise, estimators))
        if is_odd_kernel or not survive_cloning(estimators):
            return False
        routed = get_routed_params(self, check_method_params(X, params=params))
        folds = self._folds(X, y, routed.splitter.split)
        judge = GridJudge.of(X, scorer, routed.estimator.fit, routed.scorer.score, self.error_score)
        fits = self._fits(settings, estimators, X, y, folds, judge)

        report_fit_failures(fits, self.error_score)
        if callable(self.scoring):
            insert_error_scores(fits, self.error_score)
        results = format_results(self, settings, len(folds), fits)
        self.multimetric_ = isinstance(fits[0]["test_scores"], dict)
        if callable(self.scoring) and self.multimetric_:
            check_refit_for_multimetric(self, fits[0]["test_scores"])
            chosen_by = self.refit
        if self.refit or not self.multimetric_:
            self.best_index_ = select_best_index(self.refit, chosen_by, results)
            self.best_params_ = settings[self.best_index_]
            if not callable(self.refit):
                self.best_score_ = results[f"mean_test_{chosen_by}"][self.best_index_]
        if self.refit:
            self._refit(base, X, y, routed.estimator.fit)
        self.scorer_ = scorers_in(scorer) if isinstance(scorer, MultimetricScorer) else scorer
        self.cv_results_ = results
        return True

    def _folds(self, X: Any, y: Any, arguments: dict[str, Any]) -> list[tuple[Ints, Ints]]:
        splitter = check_cv(self.cv, y, classifier=is_classifier(self.estimator))
        self.n_splits_ = splitter.get_n_splits(X, y, **arguments)
        folds = [(_positions(a, X), _positions(b, X)) for a, b in splitter.split(X, y, **arguments)]
        if len(folds) != self.n_splits_:
            raise ValueError(
                "cv.split and cv.get_n_splits return inconsistent results. "
                f"Expected {self.n_splits_} splits, got {len(folds)}"
            )
        return folds

    def _fits(
        self,
        settings: list[dict[str, Any]],
        estimators: list[Any],
        X: Any,
        y: Any,
        folds: list[tuple[Ints, Ints]],
        judge: GridJudge,
    ) -> list[dict[str, Any]]:
        """One record for each candidate and fold, in that order."""
        if not (settings and folds):
            raise ValueError("No fits were performed: there are no folds, or no candidates.")
        if self.verbose:
            total = len(folds) * len(settings)
            print(f"Scoring {len(settings)} candidates on {len(folds)} folds: {total} scores")
        is_pairwise = [_is_pairwise(each) for each in estimators]
        workers, fits = Workers(self.n_jobs, self.pre_dispatch), {}
        # A pipeline hands y=None to its last step, and a step of the caller's may require it.
        is_y_safe = y is not None or all(steps_of(each)[-1].is_tame for each in estimators)
        share = is_y_safe and judge.can_share(estimators)
        with Progress("SearchCV", say=print) as progress:
            progress.expect(len(folds) * len(settings))
            for kind in set(is_pairwise):
                chosen = [at for at, each in enumerate(is_pairwise) if each == kind]
                data = Data(X, y, 2**62 if self.return_train_score else 0, kind)
                some = [estimators[at] for at in chosen]
                for done in fit_all(some, data, folds, judge, workers, share):
                    fits[chosen[done.candidate], done.fold] = done.result
                    if self.verbose > 1:
                        fold, score = f"{done.fold + 1}/{len(folds)}", done.result["test_scores"]
                        print(f"[CV {fold}] {settings[chosen[done.candidate]]}: {score}")
                    elif self.verbose:
                        progress.step()
        blank = {"train_scores": judge.error_scores()} if self.return_train_score else {}
        return [blank | fits[position] for position in sorted(fits)]

    def _refit(self, base: Any, X: Any, y: Any, arguments: dict[str, Any]) -> None:
        best = clone(base).set_params(**clone(self.best_params_, safe=False))
        start = time.perf_counter()
        if arguments or not fitted_in_one_pass(best, X, y):
            best.fit(X, *(() if y is None else (y,)), **arguments)
        self.best_estimator_, self.refit_time_ = best, time.perf_counter() - start
        if hasattr(best, "feature_names_in_"):
            self.feature_names_in_ = best.feature_names_in_


def _is_pairwise(estimator: Any) -> bool:
    return hasattr(estimator, "__sklearn_tags__") and get_tags(estimator).input_tags.pairwise


def _is_square(X: Any) -> bool:
    return bool((isinstance(X, np.ndarray) or issparse(X)) and X.shape == X.shape[:1] * 2)


def _positions(rows: Any, X: Any) -> Ints:
    given: Ints = np.asarray(rows)
    return np.arange(row_count(X))[given] if given.dtype == bool else given
