"""All that the splitter knows of the rows."""

from dataclasses import dataclass, replace

import numpy as np

from unseen.core.arrays import Array, Hashes, Ints, narrow_codes
from unseen.core.predictions import Rowwise


@dataclass(frozen=True)
class Rows(Rowwise):
    """`draw` is each row's random number, and the splitter's only source of chance.

    `strata` holds codes, or a 0/1 column a label. Where they `are_classes`, every bin wants each.
    """

    draw: Hashes
    strata: Ints | None = None
    are_classes: bool = False
    unit: Ints | None = None
    time: Array | None = None

    def __len__(self) -> int:
        return len(self.draw)

    def unstratified(self) -> Rows:
        return replace(self, strata=None, are_classes=False)

    def units(self) -> tuple[Ints, Ints, Hashes]:
        """Each row's unit, numbered from 0, and each unit's size and random number."""
        if self.unit is None:
            return np.arange(len(self)), np.ones(len(self), np.int64), self.draw
        unit, sizes = narrow_codes(self.unit)
        unit = unit if unit.itemsize >= 4 else unit.astype(np.int32)
        # A sum, because the least of its rows' draws would favour a large unit.
        draws = np.zeros(len(sizes), np.uint64)
        np.add.at(draws, unit, self.draw)
        return unit, sizes, draws

    def unit_count(self) -> int:
        return len(self) if self.unit is None else len(narrow_codes(self.unit)[1])
