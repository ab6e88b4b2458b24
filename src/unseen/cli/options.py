"""The options, each declared once. Their names are the Python keywords."""

from collections.abc import Callable
from typing import Any

from click import Choice, argument, option

from unseen.cli import completing
from unseen.core.schema import ENGINES, DateOrder
from unseen.core.task_spec import TASKS

_MODELS = (
    *("linear", "splines", "kernel", "tree", "forest", "extra_trees", "boosting", "lightgbm"),
    *("neighbors", "mlp", "ensemble"),
)


def together[Command: Callable[..., Any]](
    *options: Callable[[Any], Any],
) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for each in reversed(options):
            command = each(command)
        return command

    return decorate


def column(name: str, help: str, **settings: Any) -> Callable[[Any], Any]:
    return option(name, metavar="COL", help=help, shell_complete=completing.columns, **settings)


def path(name: str, help: str, metavar: str = "FILE", **settings: Any) -> Callable[[Any], Any]:
    return option(name, metavar=metavar, help=help, shell_complete=completing.paths, **settings)


def path_argument(name: str, **settings: Any) -> Callable[[Any], Any]:
    return argument(name, shell_complete=completing.paths, **settings)


group = column(
    "--group",
    "Rows that share a value stay together. Repeats. For images, also a pattern on their names.",
    multiple=True,
)
time = column("--time", "The order of the rows in time; @row is the file's order.")
weight = column("--weight", "Each row's weight.")
task = option("--task", type=Choice(TASKS), help="Instead of the task that the target suggests.")
positive = option(
    "--positive", metavar="LABEL", help="The positive class, which a lone probability is of too."
)
as_json = option("--json", "as_json", is_flag=True, help="Print one JSON object.")
again = option("--again", metavar="REASON", help="Allow another look at the test set.")
threshold = option(
    "--threshold", metavar="P", help="The probability from which a class is predicted."
)
trust = option("--trust", is_flag=True, help="Let the stored model import code of its own.")

asking = together(
    column("--by", "Score each value of this column too. Repeats.", multiple=True),
    option(
        "--require",
        metavar="RULE",
        multiple=True,
        help='Exit 1 unless the whole interval meets this, such as "auc>=0.8". Repeats.',
    ),
)

reading = together(
    option("--sheet", metavar="NAME", help="A workbook's sheet, by name or position."),
    option("--header", metavar="ROW|none", help="The row that names the columns."),
    option("--separator", metavar="MARK", help="What parts the cells, such as ; or tab."),
    option("--encoding", metavar="NAME", help="The text's encoding, such as cp1252."),
    option("--decimal", metavar=".|,", help="The decimal mark, which settles 1,234 and 1.234."),
    option("--date-order", type=Choice([*map(str, DateOrder)]), help="How to read 01/02/2020."),
)
engine = together(
    option("--engine", type=Choice(ENGINES), help="Where the table is read.  [default: local]"),
    option("--master", metavar="URL", help="Spark's cluster.  [default: this machine]"),
)
roles = together(
    column(
        "--target",
        "What to predict; a position or 'last' also works. Repeat for multi-label.",
        multiple=True,
    ),
    group,
    column(
        "--time",
        "The order in time; @row is the file's. Repeat for year, month, day.",
        multiple=True,
    ),
    column("--series", "Entities that go on in time, such as stores. Repeats.", multiple=True),
    column("--place", "Hold out areas: give it twice, for the two coordinates.", multiple=True),
    column("--id", "Names each row; no feature."),
    weight,
    column("--part", "Adopt the split that this column records."),
    column("--feature", "Use only these features. Repeats.", multiple=True),
    column("--drop", "Not a feature. Repeats.", multiple=True),
    column("--keep", "An ordinary feature, whatever was inferred. Repeats.", multiple=True),
    task,
    positive,
    reading,
    engine,
)
splitting = together(
    roles,
    option(
        "--sizes", metavar="SIZES", help="80/10/10, 0.75/0.25, 8:1:1, rest/500/500 or rest/3mo."
    ),
    option("--folds", type=int, metavar="K", help="Choose by K folds of the training rows."),
    option("--gap", metavar="GAP", help="Rows (24) or a duration (7d) left out between periods."),
    column(
        "--stratify", "Keep this column's shares, instead of the target's. Repeats.", multiple=True
    ),
    option("--no-infer", is_flag=True, help="Only the roles given; copies are not joined."),
    option(
        "--balance",
        type=Choice(["train", "all"]),
        help="Equal classes for fitting, or in every part.",
    ),
    option("--embedding", metavar="MODEL", help="Describe images by this network of timm's."),
    option("--link", is_flag=True, help="Link to images, instead of copying them."),
    option(
        "--sample", type=int, metavar="ROWS", help="Fit models on about this many training rows."
    ),
    option("--seed", type=int, metavar="N", help="The seed of all chance.  [default: 0]"),
    option("--resplit", is_flag=True, help="Split an existing study afresh; its ledger is kept."),
    path("--out", "The study's folder.  [default: DATA's name + .study]", "PATH"),
)
selecting = together(
    option(
        "--model",
        metavar="NAME",
        multiple=True,
        shell_complete=completing.among(*_MODELS),
        help=f"{', '.join(_MODELS)} or module:attribute. Repeats.",
    ),
    option(
        "--metric",
        metavar="NAME",
        shell_complete=completing.metrics,
        help="What to rank by, such as r2, mse, accuracy, f1 or auc.",
    ),
    option(
        "--trials", type=int, metavar="N", help="Try this many settings, steered by their results."
    ),
    option("--seconds", type=float, metavar="S", help="Search for about this long."),
    option("--nested", is_flag=True, help="Correct the winner's score by nested folds."),
    option(
        "--threshold",
        metavar="P|tune|RULE",
        shell_complete=completing.among("tune"),
        help="The probability from which a class is predicted; or tune; or a promise for new "
        'rows, such as "precision>=0.9".',
    ),
    option("--jobs", type=int, metavar="N", help="Fits at a time.  [default: all cores]"),
)
showing = together(
    option("--fail-on", type=Choice(["error", "warning"]), help="Exit 1 on a finding this severe."),
    as_json,
)


def search_of(given: dict[str, Any]) -> dict[str, Any]:
    """Take the options of `selecting` out of those given, as the keywords of `select`."""
    names = ("metric", "trials", "seconds", "nested", "threshold", "jobs")
    return {"model": given.pop("model") or None} | {name: given.pop(name) for name in names}
