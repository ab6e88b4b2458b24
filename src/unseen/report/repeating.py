"""How to repeat a study: its command, and its methods in a paragraph."""

import shlex
from collections.abc import Iterator
from typing import Any

from unseen.core.errors import counted, listed
from unseen.core.estimate import figure
from unseen.core.manifest import Manifest
from unseen.core.results import BASELINE
from unseen.core.roles import DROPPED, NOT_CHOSEN, RESTATES
from unseen.report import wording
from unseen.report.view import View

_REPEATING = ("target", "group", "time", "stratify", "drop", "keep", "feature", "model")


def command(manifest: Manifest) -> str:
    """For a file, a command line; for a table in memory, a line of Python."""
    verb, options = "run" if manifest.selection else "split", dict(_options(manifest))
    if not manifest.data.source:
        named = (
            f"{k}={v[0] if k in _REPEATING and len(v) == 1 else v!r}" for k, v in options.items()
        )
        return f"unseen.{verb}({', '.join(['table', *named])})"
    words = ["unseen", verb, manifest.data.source]
    for name, given in options.items():
        flag = f"--{name.replace('_', '-')}"
        for each in given if name in _REPEATING else [given]:
            words += [flag] if each is True else [flag, str(each)]
    return shlex.join(words)


def _options(manifest: Manifest) -> Iterator[tuple[str, Any]]:
    """All that was not inferred."""
    roles, design, task, data = manifest.roles, manifest.design, manifest.task, manifest.data
    reasons = set(roles.dropped.values())
    given = {
        "target": [*roles.target],
        "task": task and task.kind,
        "positive": task and task.positive,
        "group": [roles.pattern] if roles.pattern else [*roles.group],
        "time": [*roles.times],
        "id": roles.id,
        "weight": roles.weight,
        "part": roles.part,
        "stratify": [*roles.stratify] * (roles.stratify != roles.target),
        "feature": [*roles.features] * (NOT_CHOSEN in reasons),
        "drop": [name for name, why in roles.dropped.items() if why == DROPPED],
        "keep": [*roles.kept],
        "sizes": None if roles.part else design.spelled,
        "folds": design.folds,
        "gap": design.gap,
        "balance": design.balance,
        "sample": design.sample,
        "no_infer": not design.infer,
        "embedding": data.image and data.image.embedding,
        **data.told,
        **(manifest.selection.asked if manifest.selection else {}),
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
    yield f"We split {used} into {', '.join(sets[:-1])} and {sets[-1]}: {wording.design(manifest)}."
    if parts["unused"]:
        yield f"We set aside {parts['unused']:,} more."
    if any((each.code, each.status) == ("copied-rows", "fixed") for each in manifest.findings):
        yield f"Copies of one {noun} were kept in the same set."
    if leaks := [name for name, why in roles.dropped.items() if why == RESTATES]:
        yield f"We removed {listed(leaks)}, which restated the target in the training set."


def _of_the_model(view: View) -> Iterator[str]:
    manifest = view.manifest
    selection, evaluation = manifest.selection, manifest.evaluation
    if selection:
        tried = [each for each in selection.candidates if each.id != BASELINE]
        best, kinds = (
            selection.best,
            ", ".join(list(dict.fromkeys(each.name for each in tried))[:12]),
        )
        settings = wording.settings(best)
        yield (
            f"We compared {counted(len(tried), 'candidate')} ({kinds}) by "
            f"{wording.metric_name(selection.metric)} on {wording.chosen_on(manifest)}, and chose "
            f"{best.name}{f' ({settings})' if settings else ''}."
        )
        if best.source != "predictions":
            yield "All preprocessing was fitted without the rows being scored."
            rows = manifest.parts["train"] + manifest.parts["validation"]
            share = manifest.fitted_rows / manifest.parts["train"]
            some = "all" if share == 1 else f"a random {share:.1%} of the"
            yield f"The chosen model was refitted on {some} {rows:,} rows outside the test set."
    if evaluation:
        metric, score = next(iter(evaluation.test.items()))
        looks = (
            "once"
            if len(view.looks) == 1
            else f"{len(view.looks)} times (this is look {evaluation.look})"
        )
        yield (
            f"The test set was evaluated {looks}: {wording.metric_name(metric)} was {score}, "
            f"against {figure(evaluation.baseline[metric].value)} for always predicting "
            f"{wording.baseline(manifest)}."
        )
        yield f"The interval's method was: {score.method}." if score.interval else ""
    if selection:
        versions = selection.versions
        yield f"We used unseen {versions['unseen']} and scikit-learn {versions['scikit-learn']}."
