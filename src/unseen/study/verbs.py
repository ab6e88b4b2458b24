"""The verbs that start from data."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, Unpack

from unseen.core.decision import Question
from unseen.core.errors import SealError
from unseen.partitioning.spec import SplitOptions, SplitSpec
from unseen.study.results import own_results
from unseen.study.split import split_into, store_for
from unseen.study.study import PathLike, Study

if TYPE_CHECKING:
    from unseen.search.spec import SearchSpec


def split(
    data: Any, target: Any = None, *, out: PathLike | None = None, **options: Unpack[SplitOptions]
) -> Study:
    """Split a table into training, validation and test rows, and check it for leaks.

    Groups, time order, ids and copies are inferred unless they are given. On an existing study,
    known rows keep their parts and new rows are added.

    Parameters
    ----------
    data : path, DataFrame, array or sparse matrix
        A CSV, Excel, Parquet or JSON Lines file, a folder of images, or a pandas, Polars, Arrow,
        Spark, NumPy or SciPy table.
    target : str, list of str or array-like, optional
        The column to predict; several for multi-label data. For a table in memory, this and the
        other roles may be the values themselves.
    out : path, optional
        The study's folder. By default a file's study is named after it, and a table's is in memory.
    sizes : str or tuple, default "80/10/10"
        Shares, a ratio ("8:1:1"), counts ("rest/500/500") or, in time, durations ("rest/3mo").
        Two sizes mean training and test.
    folds : int, optional
        Choose models by so many folds of the training rows. Five where there is no validation part.
    group : str or list of str, optional
        Rows that share a value in any of these columns stay in one part.
    time : str or list of str, optional
        Training comes before testing by this column; "@row" is the order of the rows.
    series : str or list of str, optional
        The entities that go on through the time, such as stores. They stay features.
    place : list of two str, optional
        Two coordinates. Whole areas are held out.
    gap : int, str or timedelta, optional
        Rows or a duration ("7d") left out between periods.
    stratify : str, list of str or False, optional
        The columns whose shares each part keeps. By default the target.
    id, weight, part : str, optional
        The column that names each row, weighs it, or records a split to be adopted.
    feature, drop, keep : str or list of str, optional
        Use only these features; leave these out; keep these as features whatever was inferred.
    no_infer : bool, default False
        Use only the roles given, and join no copies.
    task : {"regression", "classification", "multilabel"}, optional
        In place of the task that the target suggests.
    positive : label, optional
        The positive class of two.
    balance : {"train", "all"}, optional
        Make the classes equal for fitting, or in every part.
    sample : int, optional
        Fit models on about so many training rows.
    seed : int, default 0
        The seed of the split and of the models.
    resplit : bool, default False
        Split afresh, although an earlier split exists. The ledger of looks is kept.
    embedding : str, optional
        The timm network that describes images.
    link : bool, default False
        Link to images, in place of copying them into the parts.
    engine : {"local", "spark"}, optional
        Where the table is read.
    master : str, optional
        The URL of Spark's cluster.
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
    Study

    Examples
    --------
    >>> import numpy as np, unseen
    >>> x, noise = np.random.default_rng(0).normal(size=(2, 100))
    >>> table = {"x": x, "y": x + noise}
    >>> unseen.split(table, target="y", sizes="60/20/20").parts
    {'train': 60, 'validation': 20, 'test': 20, 'unused': 0}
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
    by: str | Sequence[str] | None = None,
    require: str | Sequence[str] | None = None,
    again: str | None = None,
    jobs: int | None = None,
    out: PathLike | None = None,
    **options: Unpack[SplitOptions],
) -> Study:
    """Split, select a model on validation data, test it once, and write the report.

    Parameters
    ----------
    data : path, DataFrame, array or sparse matrix
        A CSV, Excel, Parquet or JSON Lines file, a folder of images, or a pandas, Polars, Arrow,
        Spark, NumPy or SciPy table.
    target : str, list of str or array-like, optional
        The column to predict; several for multi-label data. For a table in memory, this and the
        other roles may be the values themselves.
    model : str, estimator, tuple, list or dict, optional
        A built-in name, such as "linear", "tree", "forest" or "lightgbm"; an estimator; a pair of
        either with a grid or distributions; or several of those. "ensemble" adds a weighted mean
        of the others. By default, six kinds of model and their ensemble.
    metric : str, callable or scorer, optional
        What the candidates are ranked by. By default R², AUC, log loss, accuracy or F1, as the task
        suggests.
    trials : int, optional
        Try so many hyperparameter settings, steered by their results.
    seconds : float, optional
        Search for about so long.
    nested : bool, default False
        Correct the winner's score by nested cross-validation, in place of the bootstrap.
    threshold : float or str, optional
        For two classes, the probability from which the scored class is predicted; "tune"; or a
        rule to keep on new rows, such as "precision>=0.9" or "recall>=0.8".
    by, require : str or list of str, optional
        Columns whose subgroups are scored, and rules such as "auc>=0.8", as for `Study.evaluate`.
    jobs : int, optional
        Fits at a time. By default one for each core.
    again : str, optional
        The reason for another look at a test set that was already opened.
    out : path, optional
        The study's folder, as for `split`.
    **options
        Any keyword of `split`. Below 20,000 rows, `sizes` defaults to "80/20" with five folds.

    Returns
    -------
    Study
        With its `winner`, its `test` scores and its `model`.

    Raises
    ------
    SealError
        If other predictions were already scored on the test set, and `again` is not given.

    Examples
    --------
    >>> import numpy as np, unseen
    >>> x, noise = np.random.default_rng(0).normal(size=(2, 100))
    >>> table = {"x": x, "y": x + noise}
    >>> study = unseen.run(table, target="y", model="linear")
    >>> study.test["r2"].value > study.baseline["r2"].value
    True
    """
    from unseen.search.spec import SearchSpec

    search = SearchSpec.parse(model, metric, jobs, trials, seconds, nested, threshold)
    spec, question = SplitSpec.parse(target, options), Question.parse(by, require)
    study, refusal = run_study(data, spec, out, search, again, question)
    if refusal:
        raise refusal
    return study


def run_study(
    data: Any,
    spec: SplitSpec,
    out: PathLike | None,
    search: SearchSpec,
    again: str | None,
    question: Question,
) -> tuple[Study, SealError | None]:
    """A look that is refused still leaves a report."""
    from unseen.search.comparison import check_request
    from unseen.study.evaluate.question import check_question

    with (store := store_for(data, out, spec)).locked(create=True):
        study = split_into(store, data, spec, partial(check_request, search))
        check_question(question, study._manifest, search.metric)
        with own_results(study):
            study._select(search)
            try:
                study._evaluate(question, again)
            except SealError as refusal:
                return study, refusal
            finally:
                if study.path and not study.view().has_report:
                    study.report()
    return study, None
