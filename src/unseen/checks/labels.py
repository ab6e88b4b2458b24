"""Labels that the parts of a split spell differently."""

import polars as pl

from unseen.checks.found import Found
from unseen.core.errors import listed
from unseen.tables.cells import as_labels, folded

_MOST_LABELS = 20
_AROUND_A_LABEL = r"""^[\s'"]+|[\s'".,;]+$"""


def respellings(
    training: pl.Series, cells: pl.Series, part: str
) -> tuple[dict[str, str], Found] | None:
    """The training part's spelling for those of another part's labels that plainly agree."""
    if training.dtype != pl.String:
        return None
    known, cells = as_labels(training.unique()).drop_nulls(), cells.cast(pl.String)
    by_bare = dict(zip(_bare(known), known, strict=True))
    written = cells.unique().drop_nulls().sort()
    labels = as_labels(written)
    is_odd = ~folded(labels).is_in(folded(known).implode()) & _bare(labels).is_in([*by_bare])
    if not len(odd := written.filter(is_odd.fill_null(False))):
        return None
    meant = [by_bare[bare] for bare in _bare(odd)]
    theirs, rows = listed(odd.str.strip_chars(), 3), int(cells.is_in(odd.implode()).sum())
    evidence = f"The {part} part has {theirs} where training has {listed(meant, 3)}"
    found = Found("label-spelling", evidence, "Spell them alike", "", (cells.name,), rows)
    return dict(zip(odd, meant, strict=True)), found


def strange_labels(training: pl.Series, test: pl.Series) -> Found | None:
    known, later = (folded(as_labels(each).drop_nulls()) for each in (training, test))
    strange = later.filter(~later.is_in(known.unique().implode()))
    are_classes = known.n_unique() <= min(_MOST_LABELS, len(known) / 5)
    if not are_classes or 2 * len(strange) < max(len(later), 1):
        return None
    evidence = f"The test part has {listed(strange.unique().sort(), 3)}, which training never has"
    return Found(
        "label-spelling", evidence, "Spell the labels alike", "", (test.name,), len(strange)
    )


def _bare(labels: pl.Series) -> pl.Series:
    return folded(labels).str.replace_all(_AROUND_A_LABEL, "")
