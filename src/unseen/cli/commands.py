"""The verbs. Each imports what it needs when it runs, so that --help is quick."""

import contextlib
import sys
from pathlib import Path
from typing import Any

import click

from unseen.cli import options
from unseen.cli.output import print_json, print_screen, print_study, print_text
from unseen.core.errors import counted


class InOrder(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


@click.group(
    cls=InOrder, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@click.version_option(package_name="unseen")
def unseen() -> None:
    """Give a model a score that holds on new data.

    \b
    Example: unseen run houses.csv --target price
    Tab completion: eval "$(_UNSEEN_COMPLETE=bash_source unseen)"  (or zsh_source)
    """


def _results_only() -> contextlib.AbstractContextManager[object]:
    """What a user's model prints must not end up among the results."""
    return contextlib.redirect_stdout(sys.stderr)


@unseen.command()
@options.path_argument("data")
@options.splitting
@options.selecting
@options.again
@options.showing
def run(
    data: str,
    target: tuple[str, ...],
    out: str | None,
    again: str | None,
    fail_on: str | None,
    as_json: bool,
    **given: Any,
) -> int:
    """Split, select, test once and report.

    \b
    Example: unseen run houses.csv --target price
    """
    from unseen.partitioning.spec import SplitSpec
    from unseen.search.spec import SearchSpec
    from unseen.study.verbs import run_study

    search = SearchSpec.parse(**options.search_of(given))
    with _results_only():
        study, refusal = run_study(data, SplitSpec.parse(target, given), out, search, again)
    return print_study(study, as_json, fail_on, refusal)


@unseen.command()
@options.path_argument("data")
@options.splitting
@options.showing
def split(data: str, fail_on: str | None, as_json: bool, **design: Any) -> int:
    """Make a study and its parts, or add new rows to one.

    \b
    Example: unseen split visits.csv --target outcome --group patient --sizes 70/15/15
    """
    from unseen.study.verbs import split

    return print_study(split(data, **design), as_json, fail_on)


@unseen.command()
@options.path_argument("data", metavar="[DATA_OR_STUDY]", required=False)
@options.path("--train", "The training part of a split made elsewhere.")
@options.path("--test", "Its test part.")
@options.path("--validation", "Its validation part, if it has one.")
@options.roles
@options.showing
def audit(fail_on: str | None, as_json: bool, **given: Any) -> int:
    """Check for leaks; exit 1 on an error.

    \b
    Example: unseen audit --train train.csv --test test.csv --target price
    """
    from unseen.report.terminal import audit_screen
    from unseen.study.audit.verb import audit

    found = audit(**given)
    if as_json:
        print_json(found.status())
    else:
        print_screen(audit_screen(found.view))
    return int(found.fails_at(fail_on or "error"))


@unseen.command()
@options.path_argument("study")
@options.selecting
@options.path("--predictions", "Enter a model trained elsewhere. Repeats.", multiple=True)
@options.showing
def select(
    study: str, predictions: tuple[str, ...], fail_on: str | None, as_json: bool, **given: Any
) -> int:
    """Compare and tune models, without the test set.

    \b
    Example: unseen select houses.study --model tree --model forest --metric mse
    """
    from unseen.study.results import own_results
    from unseen.study.study import load

    opened, files = load(study), [Path(name) for name in predictions]
    with _results_only(), own_results(opened):
        opened.select(predictions=files, **options.search_of(given))
    return print_study(opened, as_json, fail_on)


@unseen.command()
@options.path_argument("study")
@options.path("--predictions", "Score these predictions for test_inputs instead.")
@options.threshold
@options.again
@options.trust
@options.showing
def evaluate(
    study: str,
    predictions: str | None,
    threshold: Any,
    again: str | None,
    trust: bool,
    fail_on: str | None,
    as_json: bool,
) -> int:
    """Score the winner on the test set, once.

    \b
    Example: unseen evaluate houses.study
    """
    from unseen.study.results import own_results
    from unseen.study.study import load

    opened = load(study, trust=trust)
    with _results_only(), own_results(opened):
        opened.evaluate(predictions, again=again, threshold=threshold)
    return print_study(opened, as_json, fail_on, all_metrics=True)


@unseen.command()
@options.path_argument("file")
@options.column("--truth", "The true values. Repeat for multi-label.", multiple=True, required=True)
@options.column(
    "--predicted",
    "Numbers, labels, or one class's probability.",
    multiple=True,
    required=True,
)
@click.option("--metric", metavar="NAME", multiple=True, help="Only this metric. Repeats.")
@options.together(options.group, options.time, options.weight, options.task, options.positive)
@options.column("--against", "Another model's predictions, to compare with.", multiple=True)
@options.threshold
@options.reading
@options.engine
@options.as_json
def score(file: str, as_json: bool, **roles: Any) -> None:
    """Metrics with intervals for any table of predictions.

    \b
    Example: unseen score predictions.csv --truth price --predicted prediction
    """
    from unseen.report.terminal import scores_screen
    from unseen.report.view import SCHEMA, plain
    from unseen.study.score.spec import ScoreSpec
    from unseen.study.score.verb import score_table

    scored = score_table(file, ScoreSpec.parse(roles))
    shown = {name: value for name, value in vars(scored).items() if name != "notes"}
    task = {"task": scored.task.kind, "positive": scored.task.positive}
    task["probability_of"] = scored.task.scored_class
    if as_json:
        print_json(plain({"schema": SCHEMA} | vars(scored) | task))
    else:
        print_screen(scores_screen(**shown))


@unseen.command()
@options.path_argument("study")
@options.path_argument("data")
@click.option(
    "--out",
    metavar="FILE",
    required=True,
    help="Where to write: .csv, .tsv, .xlsx, .jsonl or .parquet.",
)
@click.option("--refit", is_flag=True, help="Fit the winner on every row first, the test rows too.")
@options.reading
@options.trust
@options.as_json
def predict(
    study: str, data: str, out: str, refit: bool, trust: bool, as_json: bool, **reading: Any
) -> None:
    """Write new rows with the model's predictions.

    \b
    Example: unseen predict houses.study for_sale.csv --out priced.csv
    """
    from unseen.report.view import SCHEMA
    from unseen.study.study import load

    with _results_only():
        rows = len(load(study, trust=trust).predict(data, refit=refit, out=out, **reading))
    if as_json:
        print_json({"schema": SCHEMA, "study": study, "out": out, "rows": rows, "refit": refit})
    else:
        print_screen(f"Wrote {counted(rows, 'row')} with predictions to {out}")


@unseen.command()
@options.path_argument("study")
@options.path("--out", "Where to write.  [default: report.html in the study]")
@click.option(
    "--format",
    type=click.Choice(["html", "markdown"]),
    help="Markdown suits a pull request; without --out it is printed.",
)
@options.as_json
def report(study: str, out: str | None, format: str | None, as_json: bool) -> None:
    """Write the study's report.

    \b
    Example: unseen report houses.study --format markdown
    """
    from unseen.study.study import load

    opened = load(study)
    made = opened.report(out, format=format)
    if as_json:
        print_json(
            opened.status() | {"report" if isinstance(made, Path) else "markdown": str(made)}
        )
    else:
        print_text(str(made))


@unseen.command()
@options.path_argument("study")
@options.showing
def status(study: str, fail_on: str | None, as_json: bool) -> int:
    """Show where a study stands.

    \b
    Example: unseen status houses.study --json
    """
    from unseen.study.study import load

    return print_study(load(study), as_json, fail_on, all_metrics=True)
