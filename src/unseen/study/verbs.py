"""The verbs that start from data."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, Unpack

from unseen.core.errors import SealError
from unseen.partitioning.spec import SplitOptions, SplitSpec
from unseen.study.split import split_into, store_for
from unseen.study.study import PathLike, Study, own_results

if TYPE_CHECKING:
    from unseen.search.spec import SearchSpec


def split(
    data: Any, target: Any = None, *, out: PathLike | None = None, **options: Unpack[SplitOptions]
) -> Study:
    """Make a study of a path or a table, and its parts; on an existing study, add the new rows.

    `target` names a column, or several for multi-label data; or it holds the values themselves.
    """
    spec = SplitSpec.parse(target, options)
    with (store := store_for(data, out, spec)).locked(create=True):
        return split_into(store, data, spec)


def run(
    data: Any,
    target: Any = None,
    *,
    model: Any = None,
    metric: str | Callable[..., float] | None = None,
    trials: int | None = None,
    seconds: float | None = None,
    nested: bool = False,
    threshold: float | str | None = None,
    again: str | None = None,
    jobs: int | None = None,
    out: PathLike | None = None,
    **options: Unpack[SplitOptions],
) -> Study:
    """The main job: split, select on validation data, test once, and write the report."""
    from unseen.search.spec import SearchSpec

    search = SearchSpec.parse(model, metric, jobs, trials, seconds, nested, threshold)
    study, refusal = run_study(data, SplitSpec.parse(target, options), out, search, again)
    if refusal:
        raise refusal
    return study


def run_study(
    data: Any, spec: SplitSpec, out: PathLike | None, search: SearchSpec, again: str | None
) -> tuple[Study, SealError | None]:
    """A look that is refused still leaves a report."""
    from unseen.search.comparison import check_request

    with (store := store_for(data, out, spec)).locked(create=True):
        study = split_into(store, data, spec, partial(check_request, search))
        with own_results(study):
            study._select(search)
            try:
                study.evaluate(again=again)
            except SealError as refusal:
                return study, refusal
            finally:
                if study.path and not study.view().has_report:
                    study.report()
    return study, None
