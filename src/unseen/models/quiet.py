"""Keep estimators from filling the screen."""

import contextlib
import warnings
from collections.abc import Iterator


@contextlib.contextmanager
def quietly() -> Iterator[None]:
    """A fit that did not converge shows in its score; fifty warnings would say no more."""
    with warnings.catch_warnings(record=True):
        warnings.simplefilter("ignore")
        yield
