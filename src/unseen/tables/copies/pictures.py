"""Pictures that are copies: resized, saved again, flipped, or cropped by up to a tenth a side.

Each picture is cropped in a few ways, and a forest of random cuts finds the pictures whose coarse
outlines are nearest to those crops. Each such pair is then laid one on the other as well as it can
be, and is a pair of copies if even its fine detail agrees.
"""

from collections.abc import Iterator
from itertools import product

import numpy as np

from unseen.core.arrays import Array, Ints, components, draws_by_position, rank_in_runs, thinned

SIDE = 32
_SPANS = np.array([(0, 1), (0.05, 0.95), (0.09, 1), (0, 0.91), (0.1, 0.9)], np.float32)
_CROPS = np.array([(*down, *across) for down, across in product(_SPANS, _SPANS)])
_FLIPS = np.array([(1, 1), (1, -1), (-1, 1), (-1, -1)])
_WAVES, _TREES, _LEAF, _NEAR, _RIVALS, _ROUNDS = 7, 3, 400, 0.85, 6, 4
_PAIRS_AT_ONCE, _MOST_CROPS = 256, 1 << 14
# How far each edge of a window may go.
_LEAST, _MOST = np.array([(-0.02, 0.885) * 2, (0.115, 1.02) * 2], np.float32)
# The blur at each step of laying one picture on another, and the detail that may be amiss after it.
_STEPS = ((1.5, 0.5), (1.0, 0.3), (0.8, 0.2), (0.8, 0.1))
_SAME_DETAIL, _SAME_COLOUR = 0.035, 0.2


def copied_sets(pixels: Array, shorter_side: Ints) -> Ints:
    """A code for each of these pictures, which are `SIDE` by `SIDE` in RGB. Copies share one."""
    count, grey = len(pixels), (pixels.sum(axis=3, dtype=np.uint16) // 3).astype(np.uint8)
    outlines = np.concatenate([_outlines(grey[at : at + 1024]) for at in range(0, count, 1024)])
    sets: Ints = np.arange(count)
    asking = sets
    # Among many copies of one picture, the nearest may be just a few; later rounds join those.
    for _ in range(_ROUNDS):
        whole, part, crop, flip = _candidates(outlines, asking, sets)
        found = [np.empty(0, np.intp)]
        for first in range(0, len(whole), _PAIRS_AT_ONCE):
            at = slice(first, first + _PAIRS_AT_ONCE)
            sharpness = np.minimum(shorter_side[whole[at]], shorter_side[part[at]])
            one, other = grey[whole[at]], _flipped(grey[part[at]], flip[at])
            amiss, windows = _laid_over(one, other, _CROPS[crop[at]], sharpness)
            same = first + np.flatnonzero(amiss <= _SAME_DETAIL)
            pair = pixels[whole[same]], _flipped(pixels[part[same]], flip[same])
            found.append(same[_same_colours(*pair, windows[same - first])])
        if not len(copies := np.concatenate(found)):
            break
        sets = components(sets[whole[copies]], sets[part[copies]], count)[sets]
        asking = np.flatnonzero(np.isin(sets, sets[part[copies]]))
    return sets


def _candidates(outlines: Array, asking: Ints, sets: Ints) -> tuple[Ints, Ints, Ints, Ints]:
    """For some pictures, the few in other sets that each may be cut from; the crop; the flip."""
    signs = _FLIPS[:, :, None] ** np.arange(_WAVES)
    signs = (signs[:, 0, :, None] * signs[:, 1, None, :]).reshape(len(_FLIPS), -1)
    flips = (outlines[asking, :1] * signs.astype(np.float32)).reshape(-1, _WAVES**2)
    crops, found = outlines.reshape(-1, _WAVES**2), []
    for tree in range(_TREES if len(flips) > _LEAF else 1):
        for asked, among in _leaves(
            flips, crops, np.arange(len(flips)), np.arange(len(crops)), tree
        ):
            near, theirs = (
                flips[asked] @ crops[among].T,
                sets[among // len(_CROPS)].astype(np.int32),
            )
            taken = sets[asking[asked // len(_FLIPS)]].astype(np.int32)
            for _ in range(2):
                np.putmask(near, taken[:, None] == theirs, 0)
                best = near.argmax(axis=1)
                found.append((near[np.arange(len(asked)), best], asked, among[best]))
                taken = theirs[best]
    nearness, asked, among = map(np.concatenate, zip(*found, strict=True))
    order = np.argsort(-nearness, kind="stable")[: np.count_nonzero(nearness > _NEAR)]
    (part, flip), (whole, crop) = (
        divmod(asked[order], len(_FLIPS)),
        divmod(among[order], len(_CROPS)),
    )
    best = np.unique((part * len(sets) + whole) * len(_FLIPS) + flip, return_index=True)[1]
    best = best[np.lexsort((best, part[best]))]
    best = best[rank_in_runs(part[best]) < _RIVALS]
    return whole[best], asking[part[best]], crop[best], flip[best]


def _outlines(grey: Array) -> Array:
    """For each picture and crop, the longest waves of its cosine transform, as a unit vector."""
    waves = np.cos(np.pi * np.outer(np.arange(_WAVES), np.arange(SIDE) + 0.5) / SIDE)
    of_spans = (waves @ _resampling(_SPANS, np.full(len(_SPANS), 0.5))).astype(np.float32)
    stack, spans = of_spans.reshape(-1, SIDE), len(_SPANS)
    found = (stack @ grey.astype(np.float32) @ stack.T).reshape(-1, spans, _WAVES, spans, _WAVES)
    # The longest waves are the strongest, and would drown the others.
    weight = np.hypot(*np.indices((_WAVES, _WAVES), np.float32)) ** 0.5
    found = (found.swapaxes(2, 3) * weight).reshape(len(grey), len(_CROPS), -1)
    return np.asarray(found / np.linalg.norm(found, axis=2, keepdims=True).clip(SIDE), np.float32)


def _leaves(
    flips: Array, crops: Array, asked: Ints, among: Ints, seed: int
) -> Iterator[tuple[Ints, Ints]]:
    """Halve both sets by one plane, again and again. Near vectors seldom fall apart."""
    if (len(asked) <= _LEAF and len(among) <= _MOST_CROPS) or len(asked) < 2 or not len(among):
        # Many pictures may be nearly the same, and no plane parts those.
        if len(among):
            yield asked, thinned(among, _MOST_CROPS)
        return
    drawn = flips[asked[draws_by_position(4, seed) % np.uint64(len(asked))]]
    plane = drawn[0] - drawn[1] + (drawn[2] - drawn[3]) / 2
    heights = flips[asked] @ plane
    order = np.argsort(heights, kind="stable")
    lower, upper = np.array_split(asked[order], 2)
    is_low = crops[among] @ plane < heights[order[len(lower)]]
    yield from _leaves(flips, crops, lower, among[is_low], 2 * seed + _TREES)
    yield from _leaves(flips, crops, upper, among[~is_low], 2 * seed + _TREES + 1)


def _resampling(spans: Array, blur: Array) -> Array:
    """Matrices that blur a line of pixels, and stretch a span of it over the whole length."""
    centres = (np.arange(SIDE, dtype=np.float32) + 0.5) / SIDE
    wanted = spans[:, :1] + (spans[:, 1:] - spans[:, :1]) * centres
    width = (blur * (spans[:, 1] - spans[:, 0]) / SIDE).astype(np.float32)
    weights = np.exp(
        -0.5 * (((wanted[:, :, None] - centres) / width[:, None, None]) ** 2).clip(0, 60)
    )
    return np.asarray(weights / weights.sum(axis=2, keepdims=True))


def _seen(grey: Array, windows: Array, blur: Array) -> Array:
    across = _resampling(windows[:, 2:], blur).swapaxes(1, 2)
    return np.asarray(_resampling(windows[:, :2], blur) @ grey @ across)


def _flipped(pictures: Array, flip: Ints) -> Array:
    for at, (down, across) in enumerate(_FLIPS):
        pictures[flip == at] = pictures[flip == at][:, ::down, ::across]
    return pictures


def _laid_over(one: Array, other: Array, windows: Array, sharpness: Ints) -> tuple[Array, Array]:
    """Move each window on `one` to where it shows `other`; return what is amiss then, and where.

    This is Gauss and Newton's method on the window's four edges, and on a difference in focus.
    """
    one, other, windows = one.astype(np.float32), other.astype(np.float32), windows.copy()
    amiss, left = np.ones(len(one)), np.arange(len(one))
    along = (np.arange(SIDE, dtype=np.float32) + 0.5) / SIDE
    for blur, most in _STEPS:
        # A small picture has no detail finer than its own pixels.
        blurs = np.maximum(blur, SIDE / 2 / sharpness[left])
        seen, aim = _seen(one[left], windows[left], blurs), _seen(other[left], _CROPS[:1], blurs)
        down, across = np.gradient(seen + aim, 2 / SIDE, axis=(1, 2))
        moves = [
            down * (1 - along[:, None]),
            down * along[:, None],
            across * (1 - along),
            across * along,
        ]
        focus = np.gradient(down, axis=1), np.gradient(across, axis=2)
        causes = np.stack([*moves, *focus], 1)[:, :, 1:-1, 1:-1].reshape(
            len(left), 6, (SIDE - 2) ** 2
        )
        error = (aim - seen)[:, 1:-1, 1:-1]
        normal = causes @ causes.swapaxes(1, 2) + np.eye(6, dtype=np.float32) * SIDE**2
        step = np.linalg.solve(normal, causes @ error.reshape(len(left), (SIDE - 2) ** 2, 1))
        moved = (windows[left] + step[:, :4, 0]).clip(_LEAST, _MOST)
        step[:, :4, 0], windows[left] = moved - windows[left], moved
        error = error - (step.swapaxes(1, 2) @ causes).reshape(error.shape)
        amiss[left] = (_detail(error) + 1) / (_detail(aim[:, 1:-1, 1:-1]) + 1)
        left = left[amiss[left] <= most]
    return amiss, windows


def _detail(grey: Array) -> Array:
    return np.asarray(sum((np.diff(grey, axis=axis) ** 2).sum(axis=(1, 2)) for axis in (1, 2)))


def _same_colours(one: Array, other: Array, windows: Array) -> Array:
    """Pictures of one shape in two colours are not copies."""
    blur = np.full(len(one), 2)
    seen, aim = (
        np.stack([_seen(each[..., band].astype(np.float32), at, blur) for band in range(3)], 1)
        for each, at in ((one, windows), (other, _CROPS[:1]))
    )
    apart = np.sqrt(((seen - aim)[:, :, 4:-4, 4:-4] ** 2).mean(axis=(2, 3))).max(axis=1)
    return np.asarray(apart < 4 + _SAME_COLOUR * aim.std(axis=(2, 3)).max(axis=1))
