"""`unseen.audit`."""

from pathlib import Path
from typing import Any, Unpack

from unseen.core.errors import UnseenError
from unseen.partitioning.assign import assign
from unseen.partitioning.infer import infer
from unseen.partitioning.manifest import manifest_of
from unseen.partitioning.read import read
from unseen.partitioning.scan import scan
from unseen.partitioning.spec import Request, SplitOptions, SplitSpec
from unseen.report.audit import Audit
from unseen.report.view import View
from unseen.store.base import MANIFEST
from unseen.store.memory import MemoryStore
from unseen.study.audit.given_parts import manifest_of_parts, plan_of_parts
from unseen.study.engines.choice import engine_for
from unseen.study.engines.step import Step
from unseen.study.study import load
from unseen.tables.reading import is_path


def audit(
    data: Any = None,
    target: Any = None,
    *,
    train: Any = None,
    test: Any = None,
    validation: Any = None,
    **options: Unpack[SplitOptions],
) -> Audit:
    """Check a table, a study, or a split that was made elsewhere. Nothing is written.

    Parameters
    ----------
    data : path or table, optional
        A table as for `split`, or a study's folder.
    target : str, list of str or array-like, optional
        The column to predict. Without it, the checks for leaks are skipped.
    train, test, validation : path or table, optional
        In place of `data`, the parts of a split; `validation` may be left out.
    **options
        The roles and reading options of `split`.

    Returns
    -------
    Audit
        With every check's finding in `findings`, and `fails_at(level)` for a gate.

    Examples
    --------
    >>> import numpy as np, unseen
    >>> x, noise = np.random.default_rng(0).normal(size=(2, 100))
    >>> table = {"x": x, "y": x + noise}
    >>> unseen.audit(table | {"y_in_cents": 100 * table["y"]}, target="y").fails_at("error")
    True
    """
    spec = SplitSpec.parse(target, options)
    parts = {"train": train, "validation": validation, "test": test}
    parts = {name: part for name, part in parts.items() if part is not None}
    if (data is None) == (not parts) or (parts and not parts.keys() >= {"train", "test"}):
        raise UnseenError("usage", "give a table or a study to audit, or --train and --test.")
    if is_path(data) and (Path(data).expanduser() / MANIFEST).is_file():
        if not spec.is_empty:
            raise UnseenError(
                "bad-option",
                "a study has its roles already. Leave the options out, or give them to split.",
            )
        return load(data).audit()
    request, store = Request(spec, is_audit=True), MemoryStore()
    with engine_for(spec.engine, spec.master, [data, *parts.values()]) as engine:
        if parts:
            sources = {name: engine.source(each) for name, each in parts.items()}
            step = Step(plan_of_parts, sources, request, engine.streaming)
        else:
            source = Step(read, engine.source(data), spec, engine.streaming)
            step = Step(infer, source, request, store)
        plan = engine.hold(step)
        split = Step(assign, plan, engine.map_batches(scan, plan), store)
        manifest = engine.call(Step(manifest_of_parts if parts else manifest_of, split, store))
    return Audit(View(manifest, (), None, False))
