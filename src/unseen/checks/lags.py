"""A column that holds the target of an earlier row."""

import numpy as np

from unseen.core.arrays import Array, Floats

_LONGEST_LAG, _FEWEST_PAIRS, _AGREEMENT = 400, 10, 0.9


def is_a_lag(values: Floats, y: Floats, series: Array) -> bool:
    """The rows are in order of time, series by series. A target that may not be read is NaN."""
    tolerance = 1e-6 * np.nan_to_num(abs(y)).max()

    def agreement(lag: int) -> float:
        earlier = slice(len(y) - lag)
        differences = abs(values[lag:] - y[earlier])[series[lag:] == series[earlier]]
        differences = differences[~np.isnan(differences)]
        return float(np.mean(differences <= tolerance)) if len(differences) >= _FEWEST_PAIRS else 0

    lags = range(1, min(_LONGEST_LAG, len(y) // 2))
    return agreement(0) < _AGREEMENT and any(agreement(lag) >= _AGREEMENT for lag in lags)
