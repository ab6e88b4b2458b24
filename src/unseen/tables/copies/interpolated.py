"""Rows that were made on the line between two others, as SMOTE makes them (Chawla et al. 2002)."""

from collections.abc import Sequence

import numpy as np

from unseen.core.arrays import Floats, Ints, Mask, components, standard_deviation, thinned
from unseen.core.schema import Column
from unseen.tables.columns import values_of
from unseen.tables.table import Table

MOST_ROWS = 200_000
_NEIGHBOURS, _PROBES, _COMPARED, _MOST_COLUMNS, _FEWEST_ROWS = 10, 100, 3000, 12, 60
# Of the probes, so many must lie on a line. Of independent rows, one in `_BY_CHANCE` does.
_LEAST_SHARE, _BY_CHANCE, _WIDEST_ANGLE = 0.03, 1e-6, 0.03
_FAR = 100.0


def interpolated_sets(
    table: Table, columns: Sequence[Column], classes: Ints | None
) -> tuple[Ints, Mask] | None:
    """A code for each row, shared by those that lines connect; and the rows that lie on one.

    Sources are neighbours within their class, so `classes` help to find them.
    """
    if not _FEWEST_ROWS <= len(table) <= MOST_ROWS:
        return None
    numbers = sorted((each for each in columns if each.kind == "number"), key=lambda c: c.name)
    numbers = thinned(numbers, 2 * _MOST_COLUMNS)
    if len(numbers) < 3:
        return None
    some = thinned(np.arange(len(table)), _COMPARED)
    points = _measurements(table, numbers, some)
    is_used = [
        len(np.unique(each)) > len(each) / 4 and np.mean(each % 1 > 0) > 0.25 for each in points.T
    ]
    numbers = [each for each, used in zip(numbers, is_used, strict=True) if used][:_MOST_COLUMNS]
    points = points[:, is_used][:, :_MOST_COLUMNS]
    is_known = np.isfinite(points).all(axis=1)
    points, first = np.unique(points[is_known], axis=0, return_index=True)
    if len(numbers) < 3 or len(points) < _FEWEST_ROWS:
        return None
    # In whitened units, columns that follow from others add no direction.
    scales = standard_deviation(points) + 1e-300
    spreads, axes = np.linalg.eigh(np.cov(points / scales, rowvar=False))
    whiten = (axes / scales[:, None])[:, spreads > 0.02] / np.sqrt(spreads[spreads > 0.02])
    if whiten.shape[1] < 3:
        return None
    angle = min(_BY_CHANCE ** (1 / (whiten.shape[1] - 1)), _WIDEST_ANGLE)
    apart = np.zeros(len(table)) if classes is None else _FAR * classes
    points = np.column_stack(
        [(points - points.mean(axis=0)) @ whiten, apart[some][is_known][first]]
    )
    probes = thinned(np.arange(len(points)), _PROBES)
    distances = (points**2).sum(axis=1) - 2 * points[probes] @ points.T
    nearest = np.argpartition(distances, _NEIGHBOURS, axis=1)[:, : _NEIGHBOURS + 1]
    lined, nearly = (_on_lines(points, probes, nearest, each)[0] for each in (angle, 3 * angle))
    # Rows that are in line by chance grow in number with the angle, and interpolated ones do not.
    if len({*lined}) < _LEAST_SHARE * len(probes) or 2 * len(lined) < len(nearly):
        return None
    return _linked(np.column_stack([_measurements(table, numbers, None) @ whiten, apart]), angle)


def _measurements(table: Table, columns: Sequence[Column], rows: Ints | None) -> Floats:
    cells = table.frame([each.name for each in columns], rows)
    return np.array([values_of(cells[each.name], each).to_numpy() for each in columns], float).T


def _linked(points: Floats, angle: float) -> tuple[Ints, Mask]:
    from scipy.spatial import KDTree

    known = np.flatnonzero(np.isfinite(points).all(axis=1))
    tree, found = KDTree(points[known]), []
    for some in np.array_split(known, len(known) // 2000 + 1):
        # Nearly the nearest will do, and is many times as fast in a dozen dimensions.
        nearest = known[tree.query(points[some], _NEIGHBOURS + 1, eps=1)[1]]
        found.append(_on_lines(points, some, nearest, angle))
    row, one, other = map(np.concatenate, zip(*found, strict=True))
    sets = components(np.tile(row, 2), np.concatenate([one, other]), len(points))
    return sets, np.isin(np.arange(len(points)), [row, one, other])


def _on_lines(points: Floats, rows: Ints, nearest: Ints, angle: float) -> tuple[Ints, Ints, Ints]:
    """Each row that is in line with two of its neighbours, and those two."""
    steps = points[nearest] - points[rows, None]
    lengths = np.linalg.norm(steps, axis=2)
    directions = steps / np.where(lengths > 1e-9, lengths, np.inf)[:, :, None]
    in_line = np.triu(abs(directions @ directions.transpose(0, 2, 1)) > np.cos(angle), 1)
    at, one, other = np.nonzero(in_line)
    # Two neighbours that nearly coincide are in line with anything.
    apart = np.linalg.norm(steps[at, one] - steps[at, other], axis=1)
    is_line = apart > 0.2 * np.maximum(lengths[at, one], lengths[at, other])
    return rows[at][is_line], nearest[at, one][is_line], nearest[at, other][is_line]
