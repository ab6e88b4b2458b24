"""Write the report where it is wanted."""

from collections.abc import Callable
from pathlib import Path
from tempfile import mkdtemp

from unseen.core.errors import UnseenError, one_of
from unseen.core.progress import waiting
from unseen.report.page import is_report, markdown, page, stamped
from unseen.report.view import View
from unseen.store.base import REPORT, Store
from unseen.study.report.evidence import evidence_of
from unseen.tables.writing import check_replaceable, write_whole

_SUFFIXES = {"html": (".html", ".htm"), "markdown": (".md", ".markdown", ".txt", "")}


def write_report(
    store: Store, view_now: Callable[[], View], out: Path | None, form: str | None
) -> Path | str:
    """With no `out`, a page goes into the study, and Markdown is returned."""
    suffix = out.suffix.lower() if out else None
    form = one_of("format", form or ("markdown" if suffix == ".md" else "html"), [*_SUFFIXES])
    if out and suffix not in _SUFFIXES[form]:
        raise UnseenError(
            "cannot-write", f"the report is {form}. End {out} in {_SUFFIXES[form][0]}."
        )
    if file := out:
        fault = "no report, or more than a report"
        check_replaceable(file, lambda: is_report(file.read_text("utf-8", "replace")), fault)

    def content(view: View) -> bytes:
        with waiting("Drawing the report"):
            is_page = form == "html"
            text = page(view, evidence_of(store, view.manifest)) if is_page else markdown(view)
        # The study's own page is ours to replace, whatever it holds.
        return (text if is_page and out is None else stamped(text)).encode(errors="replace")

    if out is None and form == "markdown":
        return content(view_now()).decode()
    if out is None and store.path:
        with store.locked():
            store.commit((view := view_now()).manifest, {REPORT: [content(view)]})
        return store.path / REPORT
    out, written = out or Path(mkdtemp(prefix="unseen-")) / REPORT, content(view_now())
    write_whole(out, lambda draft: draft.write_bytes(written))
    return out
