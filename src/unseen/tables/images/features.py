"""What a picture looks like, in a few hundred numbers that need no download."""

import numpy as np

from unseen.core.arrays import Array

SIDE = 64
_DIRECTIONS, _LEVELS, _GREYS = 12, 4, 12


def plain_features(pixels: Array) -> Array:
    """Of pictures that are `SIDE` by `SIDE` in RGB: edges, colours and layout.

    Stored models depend on these, so they may not change.
    """
    count = len(pixels)
    grey = pixels.sum(axis=3, dtype=np.float32) / (3 * 255)
    down, across = np.gradient(grey, axis=(1, 2))
    strength = np.hypot(down, across)
    direction = np.rint(np.arctan2(down, across) * (_DIRECTIONS / np.pi)).astype(int) % _DIRECTIONS
    quarter = np.arange(SIDE) * 4 // SIDE
    cell = 4 * quarter[:, None] + quarter
    edges = _tally(cell * _DIRECTIONS + direction, 16 * _DIRECTIONS, strength)
    edges /= edges.sum(axis=1, keepdims=True) + 1e-3
    by_half = edges.reshape(count, 2, 2, 2, 2, _DIRECTIONS).sum(axis=(2, 4))
    overall = by_half.sum(axis=(1, 2))
    shares = (
        edges,
        by_half,
        overall,
        # In order of size, the directions say what a shape is however it is turned.
        np.sort(overall),
        _tally((pixels // (256 // _LEVELS)) @ _LEVELS ** np.arange(3), _LEVELS**3),
        _tally((grey * (_GREYS - 1e-3)).astype(int), _GREYS),
        _tally(np.log2(1 + 255 * strength).astype(int).clip(max=7), 8),
    )
    layout = (
        pixels.reshape(count, 4, SIDE // 4, 4, -1, 3).sum(axis=2, dtype=np.float32).mean(axis=3)
    )
    pieces = [*map(np.sqrt, shares), layout / (255 * SIDE // 4), grey.std(axis=(1, 2))]
    return np.hstack([each.reshape(count, -1) for each in pieces], dtype=np.float32)


def _tally(bins: Array, size: int, weights: Array | None = None) -> Array:
    """For each picture, the share of its pixels in each bin."""
    apart = bins + size * np.arange(len(bins))[:, None, None]
    weights = None if weights is None else weights.ravel()
    return np.bincount(apart.ravel(), weights, size * len(bins)).reshape(-1, size) / SIDE**2
