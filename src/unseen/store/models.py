"""Models as files, without pickle: loading one runs no code that the user has not trusted."""

import io
import sys
import zipfile
from typing import Any

from unseen.core.errors import UnseenError, first_line, listed
from unseen.tables.formats.archives import check_archive

# What skops does not vouch for, but scikit-learn's own models are made of.
_OWN_PACKAGES = ("sklearn.", "unseen.")
_SCORE_FUNCTIONS = ("sklearn.feature_selection.", "sklearn.metrics.")
_PLAIN_DATA = ("numpy.dtype",)


def dump_model(model: Any) -> bytes:
    from skops.io import dumps

    try:
        content: bytes = dumps(model, compression=zipfile.ZIP_DEFLATED, compresslevel=1)
    except Exception as error:
        raise UnseenError(
            "cannot-store",
            f"the winning model cannot be stored ({first_line(error)}). Use a study in memory, or "
            "enter its predictions instead.",
        ) from error
    return content


def load_model(content: bytes, trust: bool) -> Any:
    from skops.io import get_untrusted_types, load

    try:
        check_archive(content, "the stored model")
        types = get_untrusted_types(data=content)
        if local := [name for name in types if name.endswith("<lambda>")]:
            raise LookupError(f"{local[0]} has no name; give the model a function made by def")
        strangers = [] if trust else [name for name in types if not _is_trusted(name)]
        if not strangers:
            return load(io.BytesIO(content), trusted=types)
    except Exception as error:
        raise UnseenError(
            "cannot-load",
            f"the stored model cannot be loaded ({first_line(error)}). Run select again.",
        ) from error
    raise UnseenError(
        "untrusted-model",
        f"loading the stored model would import {listed(strangers, 3)}. If you trust this study, "
        "give --trust.",
    )


def _is_trusted(name: str) -> bool:
    """Classes of scikit-learn and unseen, and estimators that the process has imported already."""
    from sklearn.base import BaseEstimator

    module, _, attribute = name.rpartition(".")
    found = getattr(sys.modules.get(module), attribute, None)
    if not isinstance(found, type):
        return str(getattr(found, "__module__", "")).startswith(_SCORE_FUNCTIONS)
    is_own = name in _PLAIN_DATA or found.__module__.startswith(_OWN_PACKAGES)
    return is_own or issubclass(found, BaseEstimator)
