"""The settings to try: every combination of a grid, or draws from lists and distributions."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np

from unseen.core.errors import UnseenError

type Settings = dict[str, Any]
# One or more grids. In each, a setting has a list of values or a SciPy distribution.
type Space = Sequence[Mapping[str, Any]]

_SHARE_NEAR, _SHARE_KEPT, _DRAWS_TO_CHOOSE_FROM = 0.6, 0.7, 6


def checked_space(name: str, given: Any) -> Space:
    space = [given] if isinstance(given, Mapping) else given or [{}]
    for grid in space:
        if not (isinstance(grid, Mapping) and all(map(_offers_values, grid.values()))):
            raise UnseenError(
                "bad-model",
                f'the settings of "{name}" each need a list, as in {{"alpha": [0.1, 1]}}, or a '
                "SciPy distribution.",
            )
    return space


def is_endless(space: Space) -> bool:
    return any(hasattr(values, "rvs") for grid in space for values in grid.values())


def combinations(space: Space) -> Iterator[Settings]:
    for grid in space:
        for values in itertools.product(*grid.values()):
            yield dict(zip(grid, values, strict=True))


def draws(name: str, space: Space, seed: int, near: Sequence[Settings] = ()) -> Iterator[Settings]:
    """Settings at random, none twice, until hardly any can be left.

    While the caller keeps settings in `near`, most draws are small changes to one of those.
    """
    # Of NumPy's generators, only this one promises the same numbers in every version.
    chance = np.random.RandomState([seed % 2**32, *name.encode()])
    seen: set[str] = set()
    repeats = 0
    while repeats < 20 * (len(seen) + 1):
        grid = space[at := chance.randint(len(space))]
        picks = {key: _pick(name, values, chance) for key, values in grid.items()}
        if near and chance.rand() < _SHARE_NEAR:
            centre = near[chance.randint(len(near))]
            picks |= {
                key: _pick_near(name, values, chance, centre[key])
                for key, values in grid.items()
                if key in centre and chance.rand() < _SHARE_KEPT
            }
        mark = repr((at, [mark for mark, _ in picks.values()]))
        repeats = repeats + 1 if mark in seen else 0
        if not repeats:
            seen.add(mark)
            yield {key: value for key, (_, value) in picks.items()}


def _pick_near(
    name: str, values: Any, chance: np.random.RandomState, known: Any
) -> tuple[Any, Any]:
    """From a list, the known value; from a distribution of numbers, the nearest of a few draws."""
    if not hasattr(values, "rvs"):
        same = ((at, each) for at, each in enumerate(values) if repr(each) == repr(known))
        return next(same, None) or _pick(name, values, chance)
    picks = [_pick(name, values, chance) for _ in range(_DRAWS_TO_CHOOSE_FROM)]
    are_numbers = all(isinstance(each, Real) for each in (known, picks[0][1]))
    return min(picks, key=lambda each: abs(each[1] - known)) if are_numbers else picks[0]


def _pick(name: str, values: Any, chance: np.random.RandomState) -> tuple[Any, Any]:
    """A mark that tells the value from the others, and the value."""
    if not hasattr(values, "rvs"):
        return (at := chance.randint(len(values))), values[at]
    try:
        value = values.rvs(random_state=chance)
    except Exception as error:
        raise UnseenError(
            "bad-model",
            f'cannot draw a setting of "{name}" ({error}). Give a distribution with its range, '
            "such as loguniform(0.01, 10).",
        ) from error
    return value, value


def _offers_values(values: Any) -> bool:
    is_list = isinstance(values, list | tuple | range | np.ndarray)
    return len(values) > 0 if is_list else hasattr(values, "rvs")
