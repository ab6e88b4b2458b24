"""`unseen.audit`."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any, Unpack

from unseen.core.errors import UnseenError
from unseen.core.manifest import Manifest
from unseen.partitioning.options import SplitOptions, given_options
from unseen.partitioning.scanning import Scanned
from unseen.partitioning.settling import Settled, settle
from unseen.partitioning.stage import planned_split
from unseen.report.audit import Audit
from unseen.report.view import View
from unseen.store.base import MANIFEST
from unseen.store.memory import MemoryStore
from unseen.study.audit.given_parts import checked_parts, settled_parts
from unseen.study.engines.local import engine_for
from unseen.study.study import load
from unseen.study.verbs import table_with_roles
from unseen.tables.reading import is_path
from unseen.tables.streaming import Streaming


def audit(
    data: Any = None,
    target: Any = None,
    *,
    train: Any = None,
    test: Any = None,
    validation: Any = None,
    **options: Unpack[SplitOptions],
) -> Audit:
    """Check a table or a study; or a split that was made elsewhere, given as its parts."""
    given = given_options(target, options)
    parts = {"train": train, "validation": validation, "test": test}
    parts = {name: part for name, part in parts.items() if part is not None}
    if (data is None) == (not parts) or (parts and not parts.keys() >= {"train", "test"}):
        raise UnseenError("usage", "give a table or a study to audit, or --train and --test.")
    if is_path(data) and (Path(data).expanduser() / MANIFEST).is_file():
        if any(given.values()):
            raise UnseenError("bad-option", "a study has its roles already. Leave the options out.")
        return load(data).audit()
    given_data = parts or {"": data}
    with engine_for(given, given_data.values()) as engine:
        sources = {name: engine.source(each) for name, each in given_data.items()}
        if parts:
            manifest = engine.decide(
                partial(settled_parts, sources, given, engine.streaming), checked_parts
            )
        else:
            manifest = engine.decide(
                partial(_settled, sources[""], given, engine.streaming), _checked
            )
    return Audit(View(manifest, (), None, False))


def _settled(source: Any, given: dict[str, Any], streaming: Streaming) -> Settled:
    return settle(*table_with_roles(source, given, streaming), MemoryStore(), is_audit=True)


def _checked(settled: Settled, scans: Iterable[Scanned] | None) -> Manifest:
    return planned_split(settled, scans, MemoryStore())[0]
