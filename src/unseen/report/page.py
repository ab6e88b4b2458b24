"""The report: one offline HTML file."""

from collections.abc import Callable, Sequence
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from unseen.core.estimate import figure
from unseen.core.finding import SEVERITIES
from unseen.core.results import CandidateResult
from unseen.report import wording
from unseen.report.curves import curves_of
from unseen.report.view import View


@cache
def _template() -> Template:
    templates = Environment(
        loader=PackageLoader("unseen.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["figure"] = figure
    return templates.get_template("report.html")


def page(view: View) -> str:
    manifest = view.manifest
    ranked = manifest.selection.ranked() if manifest.selection else []
    return _template().render(
        view=view,
        manifest=manifest,
        selection=manifest.selection,
        evaluation=manifest.evaluation,
        findings=sorted(manifest.all_findings, key=lambda each: SEVERITIES.index(each.severity)),
        ranked=ranked,
        along=_axis(ranked),
        curves=curves_of(manifest.selection) if manifest.selection else [],
        wording=wording,
    )


def _axis(candidates: Sequence[CandidateResult]) -> Callable[[float], float]:
    """Where a score lies among the candidates' validation scores, from 0 to 100."""
    estimates = [each.validation for each in candidates if each.validation]
    ends = [end for e in estimates for end in (e.low, e.value, e.high) if end is not None] or [0]
    least, span = min(ends), (max(ends) - min(ends)) or 1
    return lambda score: round(100 * (score - least) / span, 1)
