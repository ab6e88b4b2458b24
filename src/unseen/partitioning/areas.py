"""The areas that a design by place holds out: cells of a grid, sized to the data."""

import math

import numpy as np
import polars as pl

from unseen.checks.names import coordinate_pairs, names_a_latitude
from unseen.checks.panels import intraclass_correlation
from unseen.core.arrays import Floats, Hashes, dense_codes, mix
from unseen.core.errors import UnseenError, listed
from unseen.core.holdout import NewPlaces
from unseen.core.roles import Roles
from unseen.core.schema import Column
from unseen.partitioning.observing import observe
from unseen.tables.columns import values_of
from unseen.tables.table import Table

# Up to here every row is read, so that the order of the file cannot change the areas.
_MOST_ROWS = 200_000
_FEWEST_AREAS, _ENOUGH_AREAS, _MOST_HALVINGS, _ROWS_TO_A_CELL = 20, 150, 24, 3


def with_areas(
    places: tuple[str, ...], table: Table, columns: dict[str, Column], roles: Roles
) -> NewPlaces:
    """The widest cells within which the target is half as alike as at the nearest places.

    They are narrower where there would be too few areas for a test set to have several.
    """
    for name in (name for name in places if columns[name].kind != "number"):
        raise UnseenError(
            "bad-place", f"the place {listed([name])} holds no numbers. Give two coordinates."
        )
    target = [columns[name] for name in roles.target[:1] if columns[name].is_plain]
    observed = observe(table, [columns[name] for name in places], target, roles.part, _MOST_ROWS)
    points = np.array([observed.sample.variables[name].numbers for name in places])
    y = observed.target.ranks if observed.target else np.zeros(points.shape[1])
    is_known = np.isfinite(points).all(axis=0) & np.isfinite(y)
    points, y = points[:, is_known], y[is_known]
    if not points.size or not (extent := np.ptp(points, axis=1).max()):
        return NewPlaces(places, (1.0, 1.0))
    stretch = _stretch(places, points)
    sites = len(np.unique(_cells(points, stretch * extent / 2**_MOST_HALVINGS)))
    likeness: dict[float, float] = {}
    wanted = min(max(math.sqrt(len(y)), _FEWEST_AREAS), _ENOUGH_AREAS)
    for step in range(2 * _MOST_HALVINGS):
        # Round sides, so that a few more rows seldom change them.
        side = 2.0 ** (math.ceil(math.log2(extent)) - step // 2) * (1, 0.75)[step % 2]
        codes, sizes = dense_codes(_cells(points, stretch * side))
        is_fine = len(sizes) >= min(sites, len(y) / _ROWS_TO_A_CELL)
        if is_fine or sizes.sum() ** 2 / (sizes @ sizes) >= wanted:
            likeness[side] = intraclass_correlation(codes, y)
        if is_fine:
            break
    nearest = max(likeness.values(), default=0)
    side = next((s for s, alike in likeness.items() if alike >= nearest / 2 - 0.05), side)
    first, second = (stretch * side).tolist()
    return NewPlaces(places, (first, second))


def area_hashes(cells: pl.DataFrame, columns: list[Column], places: NewPlaces) -> Hashes:
    """A hash of each row's area, and 0 for a row with no place."""
    points = np.array([values_of(cells[each.name], each).to_numpy() for each in columns], float)
    is_known = np.isfinite(points).all(axis=0)
    hashes = _cells(np.where(is_known, points, 0), np.array(places.cell))
    return np.where(is_known, hashes | np.uint64(1), np.uint64(0))


def _cells(points: Floats, sides: Floats) -> Hashes:
    # Adding zero makes one number of -0.0 and 0.0.
    first, second = np.ascontiguousarray(np.floor(points / sides[:, None]) + 0.0).view(np.uint64)
    return mix(mix(first + np.uint64(1)) + second)


def _stretch(places: tuple[str, ...], points: Floats) -> Floats:
    """Degrees of longitude shorten towards the poles, so a square cell takes more of them."""
    stretch = np.ones(2)
    for at, name in enumerate(places):
        if coordinate_pairs(places) and names_a_latitude(name) and abs(points[at]).max() <= 90:
            latitude = min(abs(round(float(np.median(points[at])), -1)), 80)
            stretch[1 - at] = round(1 / math.cos(math.radians(latitude)), 2)
    return stretch
