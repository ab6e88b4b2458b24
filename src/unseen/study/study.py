"""A study: one dataset, split once, and everything learned from that split.

The stages are imported where they are used, so that `status` and `split` need no scikit-learn.
"""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self, Unpack, overload

from unseen.core.decision import Question
from unseen.core.errors import UnseenError
from unseen.core.estimate import Estimate
from unseen.core.finding import Finding
from unseen.core.paths import local_path
from unseen.core.progress import waiting
from unseen.report.audit import Audit
from unseen.store.base import REPORT
from unseen.store.folder import FolderStore
from unseen.study.results import Results

if TYPE_CHECKING:
    from unseen.partitioning.spec import ReadingOptions
    from unseen.report.plots.figure import Figure
    from unseen.search.spec import SearchSpec
    from unseen.study.predict.stage import Predicted

type PathLike = str | os.PathLike[str]


class Study(Results):
    """One dataset, split once, and everything learned from that split.

    A study is made by `run`, `split` or `load`, and not by this constructor. Its stages are
    `select`, `evaluate`, `predict` and `report`.

    Examples
    --------
    >>> import numpy as np, unseen
    >>> x, noise = np.random.default_rng(0).normal(size=(2, 100))
    >>> table = {"x": x, "y": x + noise}
    >>> study = unseen.split(table, target="y").select("linear")
    >>> list(study.evaluate())
    ['r2', 'rmse', 'mae', 'mse']
    """

    @property
    def model(self) -> Any:
        """The winner, fitted on training and validation rows: a pipeline that takes raw tables."""
        from unseen.study.serving import load_winner
        from unseen.study.winner import Chosen, selection_of

        manifest = self._results
        digest = selection_of(manifest).digest
        if self._chosen is None or self._chosen.digest != digest:
            self._check_is_current()
            self._chosen = Chosen(digest, load_winner(self._store, manifest, self._trust), None)
            if self._manifest.selection != manifest.selection:
                self._refresh_report()
        return self._chosen.model

    def audit(self) -> Audit:
        """Every check, as it stood when the data was last split."""
        view = self.view()
        if not view.manifest.was_checked:
            message = "The study was split without the checks. Split its data into it again."
            unchecked = (*view.manifest.findings, Finding("unchecked", "crashed", "error", message))
            view = replace(view, manifest=replace(view.manifest, findings=unchecked))
        return Audit(view)

    def select(
        self,
        model: Any = None,
        *,
        metric: str | Callable[..., float] | None = None,
        predictions: Any = None,
        trials: int | None = None,
        seconds: float | None = None,
        nested: bool = False,
        threshold: float | str | None = None,
        jobs: int | None = None,
    ) -> Self:
        """Compare and tune candidates on validation data or folds, and fit the winner.

        No test row is read. Each call replaces the last selection.

        Parameters
        ----------
        model : str, estimator, tuple, list or dict, optional
            A built-in name, such as "linear", "tree", "forest" or "lightgbm"; an estimator; a pair
            of either with a grid or distributions; or several of those. "ensemble" adds a weighted
            mean of the others. By default, six kinds of model and their ensemble.
        metric : str, callable or scorer, optional
            What the candidates are ranked by. By default R², AUC, log loss, accuracy or F1, as the
            task suggests.
        trials : int, optional
            Try so many hyperparameter settings, steered by their results.
        seconds : float, optional
            Search for about so long.
        nested : bool, default False
            Correct the winner's score by nested cross-validation, in place of the bootstrap.
        threshold : float or str, optional
            For two classes, the probability from which the scored class is predicted; "tune"; or
            a rule to keep on new rows, such as "precision>=0.9" or "recall>=0.8".
        jobs : int, optional
            Fits at a time. By default one for each core.
        predictions : path, table, array or dict of those, optional
            Models trained elsewhere: their predictions for `validation`, or else out-of-fold ones
            for `train`.

        Returns
        -------
        Study
            This study, now with `candidates`, `winner` and `corrected`.

        Examples
        --------
        >>> import numpy as np, unseen
        >>> x, noise = np.random.default_rng(0).normal(size=(2, 100))
        >>> table = {"x": x, "y": x + noise}
        >>> study = unseen.split(table, "y").select(("tree", {"max_depth": [1, 3]}))
        >>> study.winner.name, len(study.candidates)  # with the baseline
        ('tree', 3)
        """
        from unseen.search.spec import SearchSpec

        search = SearchSpec.parse(model, metric, jobs, trials, seconds, nested, threshold)
        return self._select(search, predictions)

    def _select(self, search: "SearchSpec", predictions: Any = None) -> Self:
        from unseen.study.select import select

        with self._store.locked():
            if self._frame is not None:
                parts = ("validation", "train")
                predictions = self._frame.in_order_of(predictions, lambda: map(self._part, parts))
            self._chosen = select(self._store, self._manifest, search, predictions, self._trust)
            self._pinned = None
            self._refresh_report()
        return self

    def evaluate(
        self,
        predictions: Any = None,
        *,
        again: str | None = None,
        threshold: float | None = None,
        against: Any = None,
        by: str | Sequence[str] | None = None,
        require: str | Sequence[str] | None = None,
    ) -> dict[str, Estimate]:
        """Score the winner on the test set, and record that look in the ledger.

        Parameters
        ----------
        predictions : path, table or array, optional
            Score these predictions for the rows of `test_inputs`, in place of the winner's.
        again : str, optional
            The reason for another look. Scoring the same predictions again needs none.
        threshold : float, optional
            The probability from which `predictions` count as the scored class.
        against : path, table or array, optional
            Another model's predictions for `test_inputs`, to compare with in the same look. The
            study then has `against` and `against_difference`.
        by : str or list of str, optional
            Columns for whose subgroups the study then has scores, as `by`.
        require : str or list of str, optional
            Rules such as "auc>=0.8" or "auc>=against-0.01", for the whole interval. The study
            then has `requirements`, each with `rule` and `holds`.

        Returns
        -------
        dict of str to Estimate
            By metric, the ranking metric first.

        Raises
        ------
        SealError
            If other predictions were already scored, and `again` is not given.

        Examples
        --------
        >>> import numpy as np, unseen
        >>> x, noise = np.random.default_rng(0).normal(size=(2, 100))
        >>> table = {"x": x, "y": x + noise}
        >>> study = unseen.split(table, "y")
        >>> scores = study.evaluate(predictions=study.test_inputs["x"])
        >>> scores["mae"].n, study.looks
        (10, 1)
        """
        return self._evaluate(Question.parse(by, require), again, predictions, threshold, against)

    def _evaluate(
        self,
        question: Question,
        again: str | None,
        predictions: Any = None,
        threshold: Any = None,
        against: Any = None,
    ) -> dict[str, Estimate]:
        from unseen.study.evaluate.stage import evaluate

        with self._store.locked():
            if predictions is None:
                self._check_is_current()
            manifest, chosen = self._manifest, self._chosen
            is_current = (
                chosen and manifest.selection and chosen.digest == manifest.selection.digest
            )
            metric = chosen.metric if chosen and is_current else None
            if (frame := self._frame) is not None:
                predictions, against = (
                    frame.in_order_of(each, lambda: [self.test_inputs])
                    for each in (predictions, against)
                )
            with waiting("Testing"):
                result = evaluate(
                    self._store,
                    manifest,
                    lambda: self.model,
                    predictions,
                    threshold,
                    again,
                    metric,
                    against,
                    question,
                )
            self._pinned = self._pinned and self._manifest
            self._refresh_report()
        return dict(result.test)

    def predict(
        self,
        data: Any,
        *,
        refit: bool = False,
        interval: float | None = None,
        out: PathLike | None = None,
        **reading: "Unpack[ReadingOptions]",
    ) -> Any:
        """Predict new rows with the winner.

        If they differ from the training rows, a warning is logged, and kept as `drift`.

        Parameters
        ----------
        data : path, table or array
            Rows that have the study's features. They are read as the study's own were.
        refit : bool, default False
            First fit the winner on the test rows too. That model is neither stored nor scored.
        interval : float, optional
            For a numeric target, add `prediction_low` and `prediction_high`, between which this
            share of the true values should lie.
        out : path, optional
            Also write the result, as .csv, .tsv, .xlsx, .jsonl or .parquet.
        sheet : str or int, optional
            A workbook's sheet.
        header : int or "none", optional
            The row that names the columns, from 1.
        separator, encoding : str, optional
            Of a text file, where they should not be detected.
        decimal : {".", ","}, optional
            The decimal mark, which settles 1,234.
        date_order : {"dmy", "mdy", "ymd"}, optional
            The order in dates such as 01/02/2020.

        Returns
        -------
        table or ndarray
            The rows with `prediction` and any `probability_<label>`; for an array, the
            predictions alone, or with `interval` those three columns.

        Examples
        --------
        >>> import numpy as np, unseen
        >>> x, noise = np.random.default_rng(0).normal(size=(2, 100))
        >>> table = {"x": x, "y": x + noise}
        >>> unseen.run(table, "y", model="linear").predict({"x": [0.5]}).columns
        ['x', 'prediction']
        """
        return self._predict(data, refit, interval, out, **reading).rows()

    def _predict(
        self, data: Any, refit: bool, interval: object, out: PathLike | None, **reading: Any
    ) -> "Predicted":
        from unseen.study.predict.stage import predict
        from unseen.study.predict.trust import Trust
        from unseen.study.winner import selection_of

        out, manifest = None if out is None else self._output(out, data), self._results
        digest = selection_of(manifest).digest
        if self._checker is None or self._checker.selection.digest != digest:
            self._checker = Trust(self._store, manifest)
        predicted = predict(
            self._store,
            manifest,
            lambda: self.model,
            data,
            refit,
            out,
            reading,
            self._checker,
            interval,
        )
        self._drift = predicted.findings
        return predicted

    @overload
    def report(self, out: None = None, *, format: Literal["markdown"]) -> str: ...
    @overload
    def report(
        self, out: PathLike | None = None, *, format: Literal["html"] | None = None
    ) -> Path: ...
    @overload
    def report(self, out: PathLike | None = None, *, format: str | None) -> Path | str: ...
    def report(self, out: PathLike | None = None, *, format: str | None = None) -> Path | str:
        """Write the report.

        Parameters
        ----------
        out : path, optional
            The file. By default a page goes into the study's folder, and Markdown is returned.
        format : {"html", "markdown"}, optional
            By default Markdown for a name that ends in .md, and otherwise HTML.

        Returns
        -------
        Path or str
            The file that was written, or the Markdown text.

        Examples
        --------
        >>> import numpy as np, unseen
        >>> x, noise = np.random.default_rng(0).normal(size=(2, 100))
        >>> table = {"x": x, "y": x + noise}
        >>> unseen.split(table, "y").report(format="markdown").splitlines()[0]
        '### Predicting y'
        """
        from unseen.study.report.stage import write_report

        self._check_is_current()
        is_own = out and self.path and Path(out).resolve() == (self.path / REPORT).resolve()
        target = None if out is None or is_own else self._output(out)
        return write_report(self._store, lambda: self._view_of(self._manifest), target, format)

    @property
    def plots(self) -> "dict[str, Figure]":
        """The report's figures by name. Each shows itself in a notebook, and can be saved."""
        from unseen.report.plots.every import plots_of
        from unseen.report.plots.figure import Figure
        from unseen.study.report.evidence import evidence_of

        self._check_is_current()
        plots = plots_of(manifest := self._manifest, evidence_of(self._store, manifest))
        return {name: Figure(**vars(plot)) for name, plot in plots.items()}

    def _refresh_report(self) -> None:
        if self.view().has_report:
            self.report()

    def _output(self, out: PathLike, data: Any = None) -> Path:
        target = local_path(out)
        source = Path(data).expanduser() if isinstance(data, str | os.PathLike) else None
        if source and target.exists() and source.exists() and target.samefile(source):
            raise UnseenError("cannot-write", f"{out} is the input. Choose another --out.")
        if isinstance(self._store, FolderStore) and self._store.owns(target):
            raise UnseenError(
                "cannot-write", f"{out} is the study's own file. Choose another --out."
            )
        return target


def load(path: PathLike, *, trust: bool = False) -> Study:
    """Open a stored study.

    Parameters
    ----------
    path : path
        The study's folder. Opening it changes nothing there.
    trust : bool, default False
        Let its model import code from outside scikit-learn.

    Returns
    -------
    Study

    Examples
    --------
    >>> import numpy as np, unseen
    >>> x, noise = np.random.default_rng(0).normal(size=(2, 100))
    >>> table = {"x": x, "y": x + noise}
    >>> _ = unseen.split(table, "y", out="example.study")
    >>> unseen.load("example.study").roles.features
    ('x',)
    """
    return Study(FolderStore(Path(path).expanduser()), trust=trust)
