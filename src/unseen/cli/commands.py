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
@options.asking
@options.again
@options.showing
def run(
    data: str,
    target: tuple[str, ...],
    out: str | None,
    again: str | None,
    by: tuple[str, ...],
    require: tuple[str, ...],
    fail_on: str | None,
    as_json: bool,
    **given: Any,
) -> int:
    """Split, select, test once and report.

    \b
    Example: unseen run houses.csv --target price
    """
    from unseen.core.decision import Question
    from unseen.partitioning.spec import SplitSpec
    from unseen.search.spec import SearchSpec
    from unseen.study.verbs import run_study

    search = SearchSpec.parse(**options.search_of(given))
    spec, question = SplitSpec.parse(target, given), Question.parse(by, require)
    with _results_only():
        study, refusal = run_study(data, spec, out, search, again, question)
    return print_study(study, as_json, fail_on, refusal, is_gated=bool(require))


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
@options.path("--against", "Another model's predictions for test_inputs, to compare with.")
@options.asking
@options.threshold
@options.again
@options.trust
@options.showing
def evaluate(study: str, trust: bool, fail_on: str | None, as_json: bool, **given: Any) -> int:
    """Score the winner on the test set, once.

    \b
    Example: unseen evaluate houses.study --by district --require "mae<=20000"
    """
    from unseen.study.results import own_results
    from unseen.study.study import load

    opened = load(study, trust=trust)
    with _results_only(), own_results(opened):
        opened.evaluate(**given)
    return print_study(opened, as_json, fail_on, all_metrics=True, is_gated=bool(given["require"]))


@unseen.command()
@options.path_argument("file")
@options.column("--truth", "The true values. Repeat for multi-label.", multiple=True)
@options.column(
    "--predicted",
    "Numbers, labels, or one class's probability.",
    multiple=True,
)
@options.column("--values", "In place of those two: a score for each item, to be averaged.")
@click.option("--metric", metavar="NAME", multiple=True, help="Only this metric. Repeats.")
@options.together(options.group, options.time, options.weight, options.task, options.positive)
@options.column(
    "--against", "Another model's predictions or values, to compare with.", multiple=True
)
@options.asking
@options.threshold
@options.reading
@options.engine
@options.as_json
def score(file: str, as_json: bool, **roles: Any) -> int:
    """Metrics with intervals for any table of predictions.

    \b
    Example: unseen score predictions.csv --truth price --predicted prediction
    """
    from unseen.core.decision import differing, scores_by
    from unseen.report.terminal import scores_screen
    from unseen.report.view import SCHEMA, plain
    from unseen.study.score.spec import ScoreSpec
    from unseen.study.score.tables import score_table

    scored = score_table(file, ScoreSpec.parse(roles))
    shown = {name: value for name, value in vars(scored).items() if name != "notes"}
    if as_json:
        task, slicings = scored.task, shown.pop("slicings")
        shown |= {"task": task and task.kind, "notes": scored.notes}
        shown |= {"positive": task and task.positive, "probability_of": task and task.scored_class}
        shown |= {"by": scores_by(slicings), "differing": differing(slicings)}
        print_json(plain({"schema": SCHEMA, **shown, "against_difference": scored.difference}))
    else:
        print_screen(scores_screen(**shown))
    return int(not all(each.holds for each in scored.requirements))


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
@click.option(
    "--interval",
    metavar="LEVEL",
    help="Add bounds that hold this share of the true numbers, such as 0.9.",
)
@options.reading
@options.trust
@options.showing
def predict(
    study: str, data: str, trust: bool, fail_on: str | None, as_json: bool, **given: Any
) -> int:
    """Write new rows with the model's predictions.

    \b
    Example: unseen predict houses.study for_sale.csv --out priced.csv
    """
    from unseen.report.view import SCHEMA, plain
    from unseen.study.study import load

    opened, out = load(study, trust=trust), given["out"]
    with _results_only():
        rows = opened._predict(data, **given).count
    if as_json:
        told = {"schema": SCHEMA, "study": study, "out": out, "rows": rows, "refit": given["refit"]}
        print_json(plain(told | {"findings": opened.drift}))
    else:
        print_text(f"Wrote {counted(rows, 'row')} with predictions to {out}")
    return int(bool(fail_on) and any(each.fails_at(str(fail_on)) for each in opened.drift))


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
