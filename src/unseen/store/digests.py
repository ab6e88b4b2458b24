"""Tell whether two sets of predictions are the same."""

import numpy as np
import xxhash

from unseen.core.arrays import Array, Hashes
from unseen.core.predictions import Predictions


def digest_of(keys: Hashes, predicted: Predictions, *context: object) -> str:
    """The same for the same rows in any order. Single precision hides the noise of summing."""
    order = np.argsort(keys)
    digest = xxhash.xxh3_128(keys[order].tobytes())
    for numbers in (predicted.values, predicted.scores):
        if numbers is not None:
            with np.errstate(over="ignore"):
                digest.update((numbers[order].astype(np.float32) + 0).tobytes())
    digest.update(repr(context).encode())
    return digest.hexdigest()


def digest_of_look(keys: Hashes, predicted: Predictions, y_true: Array) -> str:
    middle = np.median(y_true)
    if y_true.dtype == float and abs(middle) > 1000 * np.ptp(y_true):
        # Single precision would hide all that tells predictions of such a target apart.
        predicted, y_true = Predictions(predicted.values - middle), y_true - middle
    return digest_of(keys, predicted, digest_of(keys, Predictions(y_true)))
