"""The names under which a stored model refers to our classes, wherever those live today.

skops records each object's class and module. We write the module as plain `unseen`, and look the
class up here when loading. That also serves the models of format 1, which have the full path.
"""

import io
import re
from collections.abc import Callable
from importlib import import_module
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

MODULES = {
    **dict.fromkeys(("ReadColumns", "Clip", "AsCategories"), "unseen.models.steps"),
    **dict.fromkeys(("HandOver", "WithNames", "AsText"), "unseen.models.handing"),
    **dict.fromkeys(("Splines", "Landmarks"), "unseen.models.smooth"),
    **dict.fromkeys(("BoostedRegressor", "BoostedClassifier"), "unseen.models.boosted"),
    **dict.fromkeys(("EnsembleRegressor", "EnsembleClassifier"), "unseen.models.ensemble"),
    "Encode": "unseen.models.preparing",
    "NamedPipeline": "unseen.models.pipeline",
    "Words": "unseen.models.words",
    "Wide": "unseen.models.wide",
    "WithLabels": "unseen.models.labels",
    "ForPopulation": "unseen.models.balanced",
    "Calibration": "unseen.core.calibration",
    "Column": "unseen.core.schema",
    "Folds": "unseen.study.arrays",
    "SearchCV": "unseen.search_cv.search_cv",
}
_SCHEMA = "schema.json"
_OUR_CLASS = re.compile(rb'("__class__": "(\w+)",\s*"__module__": ")unseen[\w.]*"')


def with_stable_names(model: bytes) -> bytes:
    """The archive as it is stored, which also compresses it."""
    return _renamed(model, lambda name: "unseen", ZIP_DEFLATED)


def with_current_names(model: bytes) -> bytes:
    return _renamed(model, lambda name: import_module(MODULES[name]).__name__, ZIP_STORED)


def _renamed(model: bytes, module_of: Callable[[str], str], compression: int) -> bytes:
    def rename(found: re.Match[bytes]) -> bytes:
        name = found[2].decode()
        return found[1] + module_of(name).encode() + b'"' if name in MODULES else found[0]

    written = io.BytesIO()
    with (
        ZipFile(io.BytesIO(model)) as old,
        ZipFile(written, "w", compression, compresslevel=1) as new,
    ):
        for name in old.namelist():
            content = old.read(name)
            new.writestr(name, _OUR_CLASS.sub(rename, content) if name == _SCHEMA else content)
    return written.getvalue()
