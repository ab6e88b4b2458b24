"""The ways in which a picture gets copied, each to a degree drawn at random."""

import io

from PIL import Image


def saved(picture, kind="PNG", **settings):
    written = io.BytesIO()
    picture.save(written, kind, **settings)
    return written.getvalue()


def resized(picture, random):
    scale = random.choice([0.5, 0.6, 0.75, 0.9, 1.25, 2])
    method = Image.Resampling(random.integers(1, 4))
    return picture.resize([max(round(side * scale), 1) for side in picture.size], method)


def flipped(picture, random):
    ways = Image.Transpose.FLIP_LEFT_RIGHT, Image.Transpose.FLIP_TOP_BOTTOM
    return picture.transpose(ways[int(random.random() < 0.25)])


def cropped(picture, random):
    """Up to a tenth off each side; for a third of them, a whole tenth off every side."""
    cuts = random.uniform(0, 0.1, 4) if random.random() < 2 / 3 else [0.1] * 4
    left, top, right, bottom = (
        round(cut * side) for cut, side in zip(cuts, picture.size * 2, strict=True)
    )
    return picture.crop((left, top, picture.width - right, picture.height - bottom))


def as_jpeg(picture, random):
    return saved(picture, "JPEG", quality=int(random.integers(40, 96)))


ALTERATIONS = {
    "resized": lambda picture, random: saved(resized(picture, random)),
    "re-encoded": as_jpeg,
    "flipped": lambda picture, random: saved(flipped(picture, random)),
    "cropped": lambda picture, random: saved(cropped(picture, random)),
    "all four": lambda p, r: as_jpeg(resized(flipped(cropped(p, r), r), r), r),
}
