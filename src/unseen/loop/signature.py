"""Tell whether two estimators would do the same, in this process or in a later one."""

import io
import pickle
import sys
import uuid
from functools import lru_cache, reduce
from pathlib import Path
from types import FunctionType
from typing import Any

import xxhash

# A loop can define several functions of one name in one file. Only the first is known by it.
_FIRST_OF_ITS_NAME: dict[str, Any] = {}


def signature(*values: Any) -> str | None:
    """Equal for equal settings and equal code. None for what cannot be pickled."""
    written = io.BytesIO()
    pickler = _Describer(written, protocol=5)
    # Without its memo, a pickle does not depend on which equal values are one object.
    pickler.fast = True
    try:
        pickler.dump(values)
    except Exception:
        return None
    return xxhash.xxh3_128_hexdigest(written.getvalue())


class _Describer(pickle.Pickler):
    def persistent_id(self, value: Any) -> str | None:
        return _identity(value) if isinstance(value, type | FunctionType) else None


@lru_cache(4096)
def _identity(code: Any) -> str:
    """The name, and a digest of the file, so that an edited class is another class."""
    module, name = sys.modules.get(code.__module__), f"{code.__module__}.{code.__qualname__}"
    found = reduce(lambda at, part: getattr(at, part, None), code.__qualname__.split("."), module)
    file = Path(getattr(module, "__file__", None) or "")
    if found is code and file.is_file():
        name += f" {xxhash.xxh3_64_hexdigest(file.read_bytes())}"
        if _FIRST_OF_ITS_NAME.setdefault(name, code) is code:
            return name
    if code.__module__ in sys.builtin_module_names:
        return name
    # A lambda, or a class of a notebook, is known only for as long as it lives.
    return uuid.uuid4().hex
