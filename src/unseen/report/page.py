"""The report as one offline page, as Markdown, and as a card in a notebook."""

import re
from functools import cache
from typing import Any

import xxhash
from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape
from markupsafe import Markup, escape

from unseen.core.estimate import figure
from unseen.core.finding import SEVERITIES
from unseen.report import failures, repeating
from unseen.report.evidence import Evidence
from unseen.report.plots.every import plots_of
from unseen.report.plots.plot import shortened
from unseen.report.plots.svg import drawn
from unseen.report.view import View
from unseen.report.wording import (
    of_decision,
    of_designs,
    of_selection,
    of_split,
    of_test,
    of_values,
)
from unseen.tasks import task_of

_OPTION = re.compile(r"(?<= )--[a-z-]{2,12}\b")
_MARKDOWN = re.compile(r"[\\`*\[\]<>|~&$]|(?<!\w)_|_(?!\w)")
# GitHub makes links of these, and notifies whoever is named.
_LINKING = re.compile(r"[@#](?=\w)|:(?=//|\w+:)|(?<=www)\.")
_STAMP = "\n<!-- unseen "
# How the reports of 0.2.0, which have no stamp, begin and end.
_REPORT = re.compile(
    r'<!doctype html>\n.*<link rel="icon" href="data:,">\n<title>[^<]*: report</title>.*'
    r"How do I repeat it\?.*</section>\n</main>\n</body>\n</html>\s*"
    r"|### (?!.*\n#).*\*\*Checks\.\*\* .* Fingerprint: `\w*`\.\n\n</details>\s*",
    re.DOTALL,
)


def is_report(text: str) -> bool:
    """Whether it is a report of ours, as we wrote it."""
    content, stamp, _ = text.rpartition(_STAMP)
    return text.rstrip() == stamped(content).rstrip() if stamp else bool(_REPORT.fullmatch(text))


def stamped(report: str) -> str:
    """With a digest in a closing comment, by which an edited report is known."""
    digest = xxhash.xxh3_64_hexdigest(" ".join(report.split()).encode(errors="replace"))
    return f"{report}{_STAMP}{digest} -->\n"


def page(view: View, evidence: Evidence | None) -> str:
    plots = plots_of(view.manifest, evidence)
    task = view.manifest.task and task_of(view.manifest.task)
    return _rendered(
        "report.html", view, evidence=evidence, plots=plots, failures=failures, task=task
    )


def markdown(view: View) -> str:
    return _rendered("report.md", view)


def card(view: View, is_audit: bool = False) -> str:
    return _rendered("card.html", view, is_audit=is_audit)


def _rendered(template: str, view: View, **more: Any) -> str:
    manifest = view.manifest
    findings = sorted(
        manifest.all_findings,
        key=lambda each: (each.status == "fixed", SEVERITIES.index(each.severity)),
    )
    return (
        _templates()
        .get_template(template)
        .render(
            view=view,
            manifest=manifest,
            selection=manifest.selection,
            evaluation=manifest.evaluation,
            findings=[each for each in findings if each.is_news],
            quiet=[each for each in findings if not each.is_news],
            of_split=of_split,
            of_decision=of_decision,
            of_designs=of_designs,
            of_selection=of_selection,
            of_test=of_test,
            repeating=repeating,
            **more,
        )
    )


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("unseen.report"),
        autoescape=select_autoescape(),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {
        "figure": figure,
        "short": shortened,
        "svg": lambda plot: Markup(drawn(plot)),
        "with_options": _with_options,
        "text": _as_markdown_text,
        "printable": of_values.printable,
    }
    return templates


def _with_options(message: str) -> Markup:
    """A browser would break --keep after its dashes."""
    return Markup(_OPTION.sub(r'<code class="whole">\g<0></code>', str(escape(message))))


def _as_markdown_text(text: object) -> str:
    escaped = _MARKDOWN.sub(r"\\\g<0>", of_values.printable(str(text)))
    return _LINKING.sub("\\g<0>\N{WORD JOINER}", escaped)
