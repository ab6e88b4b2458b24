"""Words for the data, its split and its checks."""

from collections import Counter
from datetime import datetime, timedelta

from unseen.core.design import PARTS
from unseen.core.errors import counted, listed
from unseen.core.finding import Finding
from unseen.core.holdout import ROW_ORDER
from unseen.core.manifest import Manifest
from unseen.core.task_spec import TaskSpec
from unseen.report.wording import of_holdout


def title(manifest: Manifest) -> str:
    if manifest.task and manifest.data.format.folders:
        return f"Classifying {manifest.data.name}"
    targets = manifest.roles.target
    what = counted(len(targets), "label") if targets[2:] else " and ".join(targets)
    return f"Predicting {what}" if targets else f"The split of {manifest.data.name}"


def has_open_error(manifest: Manifest) -> bool:
    return any(each.fails_at("error") for each in manifest.all_findings)


def tally(manifest: Manifest) -> str:
    labels = Counter(map(label, manifest.all_findings))
    faults = [counted(labels[kind], kind.lower()) for kind in ("Error", "Warning") if labels[kind]]
    faults += [f"{counted(labels['Crashed'], 'check')} that crashed"] * bool(labels["Crashed"])
    start = f"Still open: {' and '.join(faults)}." if faults else "No error or warning is open."
    rest = [
        f"{labels[kind]} {kind.lower()}"
        for kind in ("Passed", "Handled", "Skipped")
        if labels[kind]
    ]
    return start + (f" Of the checks, {', '.join(rest)}." if rest else "")


def data(manifest: Manifest) -> str:
    rows, columns = sum(manifest.parts.values()), len(manifest.data.columns)
    columns += sum(each.wide - 1 for each in manifest.data.columns if each.wide)
    if manifest.data.format.folders:
        return f"{manifest.data.name}: {counted(rows, 'image')}"
    return f"{manifest.data.name}: {counted(rows, 'row')}, {counted(columns, 'column')}"


def task(task: TaskSpec) -> str:
    if not task.classes:
        return task.kind
    if task.kind == "multilabel":
        return f"multi-label classification, {counted(len(task.classes), 'label')}"
    if task.positive is not None:
        text = f"classification of {listed(task.classes)}; {listed([task.positive])} is positive"
        other = f", but a lone probability or a threshold is that of {listed([task.scored])}"
        return text if task.scored is None else text + other
    return f"classification of {listed(task.classes, 4)}"


def target(manifest: Manifest) -> str:
    if manifest.task is None:
        return "none"
    return f"{', '.join(manifest.roles.target)}: {task(manifest.task)}"


def features(manifest: Manifest) -> str:
    roles = manifest.roles
    used = set(roles.features)
    kinds = Counter[str](column.kind for column in manifest.data.columns if column.name in used)
    names = {
        "number": "numeric",
        "text": "category or text",
        "date": "date",
        "image": "image",
        "sparse": "sparse",
    }
    described = ", ".join(f"{kinds[kind]:,} {name}" for kind, name in names.items() if kinds[kind])
    if len(used) <= 3:
        described = ", ".join(roles.features) or "none"
    if image := manifest.data.image:
        described += f"; pictures by {image.embedding or 'their edges, colours and layout'}"
    return described + (f"; not {listed(roles.dropped, 3)}" if roles.dropped else "")


def parts(manifest: Manifest) -> str:
    return ", ".join(f"{part} {count:,}" for part, count in manifest.parts.items() if count)


def design(manifest: Manifest) -> str:
    roles, design = manifest.roles, manifest.design
    words = [f'as recorded in "{roles.part}"' if roles.part else of_holdout.order(roles.holdout)]
    if design.gap:
        words.append(f"with a gap of {design.gap}")
    if not roles.part and (units := of_holdout.units(roles.holdout)):
        words.append(units)
    if roles.stratify:
        words.append(f"stratified by {listed(roles.stratify, 2)}")
    if design.balance == "train":
        words.append("classes made equal for fitting")
    if design.balance == "all":
        words.append("classes made equal in every part")
    if roles.weight:
        words.append(f'weighted by "{roles.weight}"')
    return ", ".join([*words, f"seed {design.seed}"])


def label(finding: Finding) -> str:
    by_status = {"fixed": "Handled", "failed": finding.severity.title()}
    return by_status.get(finding.status, finding.status.title())


def new_rows(manifest: Manifest) -> str:
    noun = "images" if manifest.data.format.folders else "rows"
    balanced = " with equal classes" if manifest.design.balance == "all" else ""
    return of_holdout.new_rows(manifest.roles.holdout, noun) + balanced


def new_means(manifest: Manifest) -> str:
    return new_rows(manifest) + ("" if manifest.roles.holdout.times else " from the same source")


def forecast(manifest: Manifest) -> str:
    """Empty once the real interval is known."""
    known = manifest.forecast
    if known is None or manifest.evaluation:
        return ""
    wider = ", or more if neighbours in time are alike" if manifest.roles.holdout.times else ""
    precision = f"would be known to about ±{known.half_width:.2g}"
    return f"a test {known.metric} of {known.at} {precision}{wider}"


def periods(manifest: Manifest) -> str:
    """Empty unless the parts are periods of dates."""
    times = manifest.roles.holdout.times
    if times in ((), (ROW_ORDER,)) or not (
        times[1:] or manifest.data.named(times)[0].kind == "date"
    ):
        return ""

    def day(microseconds: float) -> str:
        try:
            return str((datetime(1970, 1, 1) + timedelta(microseconds=microseconds)).date())
        except OverflowError:
            return "?"

    return ", ".join(f"{PARTS[p.part]} from {day(p.first)}" for p in manifest.periods) + "".join(
        f" to {day(each.last)}"
        for each in manifest.periods[-1:]
        if not manifest.has_inherited_parts
    )
