"""Tell whether two sets of predictions are the same."""

import numpy as np
import xxhash

from unseen.core.arrays import Hashes
from unseen.core.predictions import Predictions


def digest_of(keys: Hashes, predicted: Predictions, *context: object) -> str:
    """The same for the same rows in any order. Single precision hides the noise of summing."""
    order = np.argsort(keys)
    digest = xxhash.xxh3_128(keys[order].tobytes())
    for numbers in (predicted.values, predicted.scores):
        if numbers is not None:
            digest.update((numbers[order].astype(np.float32) + 0).tobytes())
    digest.update(repr(context).encode())
    return digest.hexdigest()
