"""A study: one dataset, split once, and everything learned from that split.

The stages are imported where they are used, so that `status` and `split` need no scikit-learn.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self, Unpack, overload

from unseen.core.design import Design
from unseen.core.errors import UnseenError
from unseen.core.estimate import Estimate
from unseen.core.finding import Finding
from unseen.core.manifest import Manifest
from unseen.core.paths import local_path
from unseen.core.progress import waiting
from unseen.core.results import CandidateResult
from unseen.core.roles import Roles
from unseen.report.audit import Audit
from unseen.report.view import View
from unseen.store import ledger
from unseen.store.base import REPORT, ROWS, Store, part_file
from unseen.store.folder import FolderStore, no_study

if TYPE_CHECKING:
    from unseen.core.arrays import Ints
    from unseen.partitioning.spec import ReadingOptions
    from unseen.report.plots.plot import Plot
    from unseen.search.spec import SearchSpec
    from unseen.study.winner import Chosen
    from unseen.tables.formats.frames import FrameTable

type PathLike = str | os.PathLike[str]


class Study:
    """Made by `unseen.run`, `unseen.split` and `unseen.load`."""

    def __init__(
        self,
        store: Store,
        frame: "FrameTable | None" = None,
        trust: bool = False,
        spark: Any = None,
    ) -> None:
        self._store, self._trust, self._spark = store, trust, spark
        self._frame, self._frame_rows = frame, self._manifest.files.get(ROWS)
        self._chosen: Chosen | None = None
        self._pinned: Manifest | None = None

    @property
    def path(self) -> Path | None:
        """The study's folder, or None if it lives in memory."""
        return self._store.path

    @property
    def task(self) -> str | None:
        return self._manifest.task.kind if self._manifest.task else None

    @property
    def roles(self) -> Roles:
        return self._manifest.roles

    @property
    def design(self) -> Design:
        return self._manifest.design

    @property
    def parts(self) -> dict[str, int]:
        """The number of rows in each part."""
        return dict(self._manifest.parts)

    @property
    def findings(self) -> tuple[Finding, ...]:
        """What was found. `audit` also lists the checks that passed or were skipped."""
        return tuple(each for each in self._results.all_findings if each.is_news)

    @property
    def candidates(self) -> list[CandidateResult]:
        """The candidates of the last selection, best first."""
        selection = self._results.selection
        return selection.ranked() if selection else []

    @property
    def winner(self) -> CandidateResult | None:
        selection = self._results.selection
        return selection.best if selection else None

    @property
    def corrected(self) -> Estimate | None:
        """The winner's validation score, less what it owes to having been chosen."""
        selection = self._results.selection
        return selection.corrected if selection else None

    @property
    def test(self) -> dict[str, Estimate]:
        """The test scores, which are empty until `evaluate`."""
        evaluation = self._results.evaluation
        return dict(evaluation.test) if evaluation else {}

    @property
    def baseline(self) -> dict[str, Estimate]:
        """The baseline's test scores, which are empty until `evaluate`."""
        evaluation = self._results.evaluation
        return dict(evaluation.baseline) if evaluation else {}

    @property
    def difference(self) -> dict[str, Estimate]:
        """The test scores less the baseline's, compared row by row."""
        evaluation = self._results.evaluation
        return dict(evaluation.difference) if evaluation else {}

    @property
    def looks(self) -> int:
        return len(ledger.looks(self._store))

    @property
    def train(self) -> Any:
        """The training rows, as the kind of table that was split; of a file, as Polars."""
        return self._part("train")

    @property
    def validation(self) -> Any:
        """The validation rows, or None where folds alone choose the model."""
        return self._part("validation")

    @property
    def test_inputs(self) -> Any:
        """The test rows without the target, for a model that is trained elsewhere."""
        return self._part("test_inputs")

    @property
    def folds(self) -> "list[tuple[Ints, Ints]]":
        """Positions in `train` to fit on and to score on, for scikit-learn's `cv=`."""
        from unseen.partitioning.stored import load_parts

        return list(
            load_parts(
                self._store, self._manifest, ["train"], only_roles=True, sampled=False
            ).folds()
        )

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

        `model` is a name, an estimator, a pair of either with lists or distributions of settings,
        or a list or dict of those. `trials` and `seconds` are budgets for drawing settings.
        `predictions` enters models that were trained elsewhere.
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
        self, predictions: Any = None, *, again: str | None = None, threshold: float | None = None
    ) -> dict[str, Estimate]:
        """Score the winner on the test set, or score `predictions` for the rows of `test_inputs`.

        The look goes in the ledger. Other predictions are refused later, unless `again` says why.
        """
        from unseen.study.evaluate.stage import evaluate

        with self._store.locked():
            if predictions is None:
                self._check_is_current()
            manifest, chosen = self._manifest, self._chosen
            is_current = (
                chosen and manifest.selection and chosen.digest == manifest.selection.digest
            )
            metric = chosen.metric if chosen and is_current else None
            if self._frame is not None:
                predictions = self._frame.in_order_of(predictions, lambda: [self.test_inputs])
            with waiting("Testing"):
                result = evaluate(
                    self._store, manifest, lambda: self.model, predictions, threshold, again, metric
                )
            self._pinned = self._pinned and self._manifest
            self._refresh_report()
        return dict(result.test)

    def predict(
        self,
        data: Any,
        *,
        refit: bool = False,
        out: PathLike | None = None,
        **reading: "Unpack[ReadingOptions]",
    ) -> Any:
        """The rows of `data` with their predictions; for a NumPy array, the predictions alone.

        With `refit`, the winner is first fitted on the test rows too. That model is never scored.
        """
        from unseen.study.predict.stage import predict

        out = None if out is None else self._output(out, data)
        return predict(self._store, self._results, lambda: self.model, data, refit, out, reading)

    @overload
    def report(self, out: None = None, *, format: Literal["markdown"]) -> str: ...
    @overload
    def report(
        self, out: PathLike | None = None, *, format: Literal["html"] | None = None
    ) -> Path: ...
    @overload
    def report(self, out: PathLike | None = None, *, format: str | None) -> Path | str: ...
    def report(self, out: PathLike | None = None, *, format: str | None = None) -> Path | str:
        """Write the report, by default into the study's folder, and return its path.

        As "markdown" it is short; without `out`, the text itself is returned.
        """
        from unseen.study.report.stage import write_report

        self._check_is_current()
        is_own = out and self.path and Path(out).resolve() == (self.path / REPORT).resolve()
        target = None if out is None or is_own else self._output(out)
        return write_report(self._store, lambda: self._view_of(self._manifest), target, format)

    @property
    def plots(self) -> "dict[str, Plot]":
        """The report's figures by name. Each shows itself in a notebook, and can be saved."""
        from unseen.report.plots.every import plots_of
        from unseen.study.report.evidence import evidence_of

        self._check_is_current()
        return plots_of(manifest := self._manifest, evidence_of(self._store, manifest))

    def status(self) -> dict[str, Any]:
        """Where the study stands, as `--json` prints it."""
        return self.view().as_json()

    def view(self) -> View:
        return self._view_of(self._results)

    def _view_of(self, manifest: Manifest) -> View:
        has_report = self.path is not None and self._store.read(REPORT) is not None
        return View(manifest, tuple(ledger.looks(self._store)), self.path, has_report)

    def __repr__(self) -> str:
        from unseen.report.terminal import as_text, study_screen

        return as_text(study_screen(self.view()))

    def _repr_html_(self) -> str:
        from unseen.report.page import card

        return card(self.view())

    @property
    def _manifest(self) -> Manifest:
        manifest = self._store.manifest()
        if manifest is None:
            raise no_study(Path(str(self.path)))
        return manifest

    @property
    def _results(self) -> Manifest:
        """What `run` found stays with its Study, also when another call changes the folder."""
        now, own = self._manifest, self._pinned
        return own if own and _digest(own) != _digest(now) else now

    def _check_is_current(self) -> None:
        if self._pinned and _digest(self._pinned) != _digest(self._manifest):
            raise UnseenError(
                "study-changed",
                f"another call has replaced this run's model in {self.path}. Open the study as it "
                "is now with unseen.load, or give each run its own out.",
            )

    def _part(self, part: str) -> Any:
        from unseen.partitioning.stored import callers_table

        manifest = self._manifest
        if self._spark and manifest.parts[part.removesuffix("_inputs")]:
            from unseen.study.engines.session import spark_path

            # Spark would take brackets and stars in the path for a pattern.
            return self._spark.read.option("__globPaths__", "false").parquet(
                spark_path(Path(str(self.path), part_file(part, manifest)))
            )
        # Another call may have split other data into the same folder since.
        frame = self._frame if manifest.files.get(ROWS) == self._frame_rows else None
        return callers_table(self._store, manifest, part, frame)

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


def _digest(manifest: Manifest) -> str | None:
    return manifest.selection.digest if manifest.selection else None


@contextmanager
def own_results(study: Study) -> Iterator[None]:
    """Keep other processes out meanwhile, and afterwards show what was found here."""
    with study._store.locked():
        yield
        study._pinned = study._manifest


def load(path: PathLike, *, trust: bool = False) -> Study:
    """Open a stored study. With `trust`, its model may import code from outside scikit-learn."""
    return Study(FolderStore(Path(path).expanduser()), trust=trust)
