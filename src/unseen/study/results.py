"""What a study holds and shows. Until rows are asked for, that needs no NumPy."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from unseen.core.decision import Requirement, differing, scores_by
from unseen.core.design import Design
from unseen.core.errors import UnseenError
from unseen.core.estimate import Estimate
from unseen.core.finding import Finding
from unseen.core.manifest import Manifest
from unseen.core.results import CandidateResult, DesignScore
from unseen.core.roles import Roles
from unseen.report.view import View
from unseen.store import ledger
from unseen.store.base import REPORT, ROWS, Store, part_file
from unseen.store.folder import no_study

if TYPE_CHECKING:
    from unseen.core.arrays import Ints
    from unseen.study.predict.trust import Trust
    from unseen.study.winner import Chosen
    from unseen.tables.formats.frames import FrameTable


class Results:
    """The attributes of a `Study`."""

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
        self._checker: Trust | None = None
        self._drift: tuple[Finding, ...] = ()

    @property
    def path(self) -> Path | None:
        """The study's folder, or None if it lives in memory."""
        return self._store.path

    @property
    def task(self) -> str | None:
        """One of "regression", "classification" or "multilabel"; None without a target."""
        return self._manifest.task.kind if self._manifest.task else None

    @property
    def roles(self) -> Roles:
        """What each column is for: `target`, `group`, `time`, `features`, `dropped` and so on."""
        return self._manifest.roles

    @property
    def design(self) -> Design:
        """The `sizes`, `folds`, `seed` and other settings of the split."""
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
        """The best candidate of the last selection."""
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
    def baseline_name(self) -> str | None:
        """Which baseline that is, such as "mean" or "seasonal". None until one is scored."""
        return self._results.baseline_name

    @property
    def designs(self) -> tuple[DesignScore, ...]:
        """A score on training rows for each meaning of new, with `new`, `columns`, `chosen` and
        `estimate`. Empty until `select`."""
        selection = self._results.selection
        return selection.designs if selection else ()

    @property
    def difference(self) -> dict[str, Estimate]:
        """The test scores less the baseline's, compared row by row."""
        evaluation = self._results.evaluation
        return dict(evaluation.difference) if evaluation else {}

    @property
    def against(self) -> dict[str, Estimate]:
        """The test scores of the other model that `evaluate` was given."""
        evaluation = self._results.evaluation
        return dict(evaluation.against) if evaluation else {}

    @property
    def against_difference(self) -> dict[str, Estimate]:
        """The test scores less the other model's, compared row by row."""
        evaluation = self._results.evaluation
        return dict(evaluation.against_difference) if evaluation else {}

    @property
    def by(self) -> dict[str, dict[str, dict[str, Estimate]]]:
        """The test scores of the subgroups: by column, value and metric."""
        evaluation = self._results.evaluation
        return scores_by(evaluation.slicings if evaluation else ())

    @property
    def differing(self) -> dict[str, dict[str, str]]:
        """By column, the subgroups that are "better" or "worse" than the rest beyond chance."""
        evaluation = self._results.evaluation
        return differing(evaluation.slicings if evaluation else ())

    @property
    def requirements(self) -> list[Requirement]:
        """The rules that `evaluate` was given, each with `rule`, `holds` and `estimate`."""
        evaluation = self._results.evaluation
        return list(evaluation.requirements) if evaluation else []

    @property
    def drift(self) -> tuple[Finding, ...]:
        """What the last `predict` found of its rows. Empty if they were like the training rows."""
        return self._drift

    @property
    def looks(self) -> int:
        """The number of looks at the test set in this study's ledger."""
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


def _digest(manifest: Manifest) -> str | None:
    return manifest.selection.digest if manifest.selection else None


@contextmanager
def own_results(study: Results) -> Iterator[None]:
    """Keep other processes out meanwhile, and afterwards show what was found here."""
    with study._store.locked():
        yield
        study._pinned = study._manifest
