"""The fits that a search has finished, written down at once so that a kill loses none of them."""

import struct
from dataclasses import dataclass

import msgspec
import numpy as np
import xxhash

from unseen.core.arrays import Array, Ints
from unseen.core.predictions import Predictions
from unseen.store.base import JOURNAL, Store

# Before each record: its length and its digest.
_HEAD = struct.Struct("<QQ")
type _Packed = tuple[str, tuple[int, ...], memoryview] | None
type _PackedPredictions = tuple[_Packed, _Packed, bool]
type _Record = tuple[str, _PackedPredictions, _Packed, _PackedPredictions | None]


@dataclass(frozen=True)
class Outcome:
    """One fit's predictions: for the held-out rows, and for some rows that it was fitted on."""

    held_out: Predictions
    training_rows: Ints | None = None
    training: Predictions | None = None


class Journal:
    """Outcomes by a key that names the candidate, the data and the fold."""

    def __init__(self, store: Store) -> None:
        self._store, self._end = store, 0
        self.outcomes: dict[str, Outcome] = {}
        content = memoryview(store.read(JOURNAL) or b"")
        while record := _record_at(content, self._end):
            key, held_out, rows, training = msgspec.msgpack.decode(record, type=_Record)
            self.outcomes[key] = Outcome(
                _predictions(held_out), _array(rows), training and _predictions(training)
            )
            self._end += _HEAD.size + len(record)

    def add(self, key: str, outcome: Outcome) -> None:
        training = outcome.training and _packed_predictions(outcome.training)
        fields = (
            key,
            _packed_predictions(outcome.held_out),
            _packed(outcome.training_rows),
            training,
        )
        record = msgspec.msgpack.encode(fields)
        # With many classes a record is tens of megabytes, so it is not copied again.
        for piece in (_HEAD.pack(len(record), xxhash.xxh3_64_intdigest(record)), record):
            self._store.append(JOURNAL, piece, self._end)
            self._end += len(piece)
        self.outcomes[key] = outcome


def _record_at(content: memoryview, start: int) -> memoryview | None:
    """None at the end, and for a record that was cut short."""
    if len(content) < start + _HEAD.size:
        return None
    length, digest = _HEAD.unpack_from(content, start)
    record = content[start + _HEAD.size :][:length]
    return record if xxhash.xxh3_64_intdigest(record) == digest else None


def _packed_predictions(predicted: Predictions) -> _PackedPredictions:
    return _packed(predicted.values), _packed(predicted.scores), predicted.are_probabilities


def _predictions(packed: _PackedPredictions) -> Predictions:
    values = _array(packed[0])
    assert values is not None
    return Predictions(values, _array(packed[1]), packed[2])


def _packed(array: Array | None) -> _Packed:
    return None if array is None else (array.dtype.str, array.shape, array.ravel().view("B").data)


def _array(packed: _Packed) -> Array | None:
    return None if packed is None else np.frombuffer(packed[2], packed[0]).reshape(packed[1])
