"""How to repeat a study: its command, and its methods in a paragraph."""

from collections.abc import Iterator
from typing import Any

from unseen.core.errors import counted, listed
from unseen.core.estimate import figure
from unseen.core.manifest import Manifest
from unseen.core.results import BASELINE, SearchOptions
from unseen.core.roles import Exclusion
from unseen.core.shell import as_typed
from unseen.report.view import View
from unseen.report.wording import of_selection, of_split, of_test
from unseen.report.wording.of_values import printable

_REPEATING = (
    *("target", "group", "time", "series", "place", "stratify"),
    *("drop", "keep", "feature", "model"),
)


def command(manifest: Manifest) -> str:
    """For a file, a command line; for a table in memory, a line of Python."""
    verb, options = "run" if manifest.selection else "split", dict(_options(manifest))
    roles, source = manifest.roles, manifest.data.source
    if roles.target and not (roles.stratify or roles.holdout.times or roles.part):
        options["stratify"] = False
    if not source or options.get("stratify") is False:
        named = (
            f"{k}={v[0] if isinstance(v, list) and len(v) == 1 else v!r}"
            for k, v in options.items()
        )
        return f"unseen.{verb}({', '.join([repr(source) if source else 'table', *named])})"
    words = ["unseen", verb, source]
    for name, given in options.items():
        flag = f"--{name.replace('_', '-')}"
        for each in given if name in _REPEATING else [given]:
            words += [flag] if each is True else [flag, _typable(str(each), manifest)]
    return as_typed(*words)


def _typable(word: str, manifest: Manifest) -> str:
    """A column's name is found with spaces for its line breaks, or else by its position."""
    if printable(word) == word:
        return word
    names, spaced = [column.name for column in manifest.data.columns], " ".join(word.split())
    if word not in names:
        return word
    is_found = printable(spaced) == spaced and spaced not in names
    return spaced if is_found else str(names.index(word) + 1)


def caveats(manifest: Manifest) -> str:
    """What the command needs, and what it cannot say."""
    selection, source = manifest.selection, manifest.data.source
    sentences = [
        "Run it in the folder that holds the data."
        if source
        else "The table needs a column for each role, also for those that you gave as values."
    ]
    named = " ".join(selection.asked.model) if selection else ""
    tried = selection.candidates if selection else ()
    if own := {c.name: 0 for c in tried if c.source != "built-in" and c.name not in named}:
        sentences.append(f"Add your own models: {listed(own)}.")
    if selection and selection.asked.has_own_metric:
        sentences.append(f"Add your own metric, {listed([selection.metric])}.")
    if of_test.outsider(manifest):
        sentences.append("The test score is that of evaluate --predictions.")
    if manifest.has_inherited_parts:
        sentences.append(
            "The data has grown or changed since its first split, so a new split has other parts."
        )
    return " ".join(sentences)


def _options(manifest: Manifest) -> Iterator[tuple[str, Any]]:
    """All that was not inferred."""
    roles, design, task, data = manifest.roles, manifest.design, manifest.task, manifest.data
    reading = {name: str(each) for name, each in vars(data.reading).items() if each is not None}
    reading |= {"separator": "tab"} if data.reading.separator == "\t" else {}
    asked = manifest.selection.asked if manifest.selection else SearchOptions()
    given = {
        "target": [*roles.target],
        "task": task and task.kind,
        # Given, it would also be the class of the threshold.
        "positive": task and task.scored is None and task.positive,
        **roles.holdout.options(),
        "id": roles.id,
        "weight": roles.weight,
        "part": roles.part,
        "stratify": [*roles.stratify] * (roles.stratify != roles.target),
        "feature": [*roles.features] * bool(roles.excluded_as(Exclusion.NOT_CHOSEN)),
        "drop": [*roles.excluded_as(Exclusion.REQUESTED)],
        "keep": [*roles.kept],
        "sizes": None if roles.part else design.spelled,
        # A long horizon may leave one fold, which cannot be asked for.
        "folds": design.folds if design.folds != 1 else None,
        "gap": design.gap,
        "balance": design.balance,
        "sample": design.sample,
        "no_infer": not design.infer,
        "embedding": data.image and data.image.embedding,
        **reading,
        "link": data.links,
        **vars(asked) | {"model": [*asked.model], "has_own_metric": None},
    }
    yield from ((name, each) for name, each in given.items() if each and name not in roles.inferred)
    yield "seed", design.seed


def methods(view: View) -> str:
    return " ".join(filter(None, (*_of_the_split(view.manifest), *_of_the_model(view))))


def _of_the_split(manifest: Manifest) -> Iterator[str]:
    roles, parts = manifest.roles, manifest.parts
    noun = "image" if manifest.data.format.folders else "row"
    names = {"train": "training", "validation": "validation", "test": "test"}
    sets = [f"a {name} set ({parts[part]:,})" for part, name in names.items() if parts[part]]
    used = counted(sum(parts.values()) - parts["unused"], noun)
    design = of_split.design(manifest)
    yield f"We split {used} into {', '.join(sets[:-1])} and {sets[-1]}: {design}."
    if parts["unused"]:
        yield f"We set aside {parts['unused']:,} more."
    if any((each.code, each.status) == ("copied-rows", "fixed") for each in manifest.findings):
        yield f"Copies of one {noun} were kept in the same set."
    if of_split.has_open_error(manifest):
        failed = dict.fromkeys(each.code for each in manifest.findings if each.fails_at("error"))
        yield f"The split failed these checks: {', '.join(failed)}."
    if leaks := roles.excluded_as(Exclusion.LEAK):
        yield f"We removed {listed(leaks)}, which restated the target in the training set."
    if spans := roles.excluded_as(Exclusion.OUTCOME_TIME):
        yield f"We removed {listed(spans)} as the time of follow-up, and did not model censoring."


def _of_the_model(view: View) -> Iterator[str]:
    manifest = view.manifest
    selection, evaluation = manifest.selection, manifest.evaluation
    if selection:
        tried = [each for each in selection.candidates if each.id != BASELINE]
        best, kinds = (
            selection.best,
            ", ".join(list(dict.fromkeys(each.name for each in tried))[:12]),
        )
        settings = of_selection.settings(best)
        yield (
            f"We compared {counted(len(tried), 'candidate')} ({kinds}) by "
            f"{of_test.metric_name(selection.metric)} on {of_selection.chosen_on(manifest)}, "
            f"and chose {best.name}{f' ({settings})' if settings else ''}."
        )
        yield of_selection.calibration(best)
        if best.threshold is not None:
            yield f"It predicts {of_selection.threshold(manifest)}."
        if best.source != "predictions":
            yield "All preprocessing was fitted without the rows being scored."
            rows = manifest.parts["train"] + manifest.parts["validation"]
            share = manifest.fitted_rows / manifest.parts["train"]
            some = "all" if share == 1 else f"a random {share:.1%} of the"
            yield f"The chosen model was refitted on {some} {rows:,} rows outside the test set."
    if of_test.outsider(manifest):
        yield "The model that was tested is one that was trained elsewhere."
    if view.looks and not evaluation:
        yield f"The test set has had {counted(len(view.looks), 'look')}, for other models."
    if evaluation:
        metric, score = next(iter(evaluation.test.items()))
        looks = (
            "once"
            if len(view.looks) == 1
            else f"{len(view.looks)} times (this is look {evaluation.look})"
        )
        yield (
            f"In this study the test set was evaluated {looks}: "
            f"{of_test.metric_name(metric)} was {score}, "
            f"against {figure(evaluation.baseline[metric].value)} for always predicting "
            f"{of_test.baseline(manifest, metric)}."
        )
        yield f"The interval's method was: {score.method}." if score.interval else ""
    if selection:
        used = (
            f"{n} {v}" for n, v in selection.versions.items() if n in ("unseen", "scikit-learn")
        )
        yield f"We used {' and '.join(used)}."
