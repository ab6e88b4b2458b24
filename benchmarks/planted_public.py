"""Faults planted in the public tables that have no groups or time of their own.

Each table is cut to a random size and shuffled first. A fault's function is as in planted.py.
"""

from functools import cache, partial

import numpy as np
import planted
import polars as pl
from planted import WORDS, name, shuffled, with_leak
from public_tables import FOLDER, TABLES
from scipy.signal import lfilter

from unseen.tables.columns import infer_columns, readable
from unseen.tables.reading import read_table

NUMBERS = ("headbrain", "real_estate", "ames", "california", "wine_white", "student_math")
COORDINATES = ("lat", "lon", "latitude", "longitude")
CLASSES = ("telco", "titanic", "mushrooms", "bank", "adult_train")


@cache
def public(table):
    """Without its ids, its places and its own copies, and with the target named y."""
    roles = TABLES[table]
    read = read_table(FOLDER / f"{table}.csv")
    frame = readable(read.cells, infer_columns(read.cells, read.format.separator))
    frame = (
        frame.drop(roles.get("id", []))
        .drop(COORDINATES, strict=False)
        .rename({read.find(roles["target"]): "y"})
    )
    return frame.unique(pl.exclude("y"), keep="first", maintain_order=True)


def clean(random, among=NUMBERS + CLASSES):
    table = public(str(random.choice(among)))
    return table[random.permutation(len(table))[: random.choice([200, 500, 1500, 4000])]]


def jittered(random, table, amount):
    """The numbers that are not the target, moved by `amount` deviations of this noise."""
    moved = {}
    for column in table.drop("y").select(pl.selectors.numeric()):
        if column.n_unique() > 10:
            values = column.cast(float) + column.std() * amount()
            moved[column.name] = values.round(0 if column.dtype.is_integer() else 4)
    return table.with_columns(**moved)


def grouped(random):
    """Each row becomes a person who is measured a few times."""
    people = clean(random, [t for t in NUMBERS + CLASSES if t != "mushrooms"])[:400]
    who = np.arange(len(people)).repeat(random.integers(2, random.integers(4, 12), len(people)))
    strength, column = random.uniform(0.1, 0.6), name(random, "patient_id", "subject", "unit")
    table = jittered(random, people[who], lambda: random.normal(0, strength, len(who)))
    labels = [who + 1, 1000 + random.permutation(len(people))[who], [f"K{n:04}" for n in who]]
    table = table.with_columns(**{column: pl.Series(labels[random.integers(3)])})

    def is_handled(roles, _):
        """A column of names may make the same groups."""
        return roles["group"] and table.n_unique(roles["group"]) == table.n_unique(
            [*{column, *roles["group"]}]
        ) == len(people)

    return shuffled(random, table), is_handled


def timed(random):
    """The numbers wander from day to day."""
    table, pull = clean(random, [t for t in NUMBERS + CLASSES if t != "mushrooms"]), 0.97
    strength, column = random.uniform(0.7, 2), name(random, "date", "recorded_at")

    def wandering():
        return strength * lfilter(
            [np.sqrt(1 - pull**2)], [1, -pull], random.normal(size=len(table))
        )

    steps = np.ones(len(table), int) if random.random() < 0.5 else random.integers(0, 3, len(table))
    dates = np.datetime64("2009-05-01") + steps.cumsum().astype("m8[D]")
    table = jittered(random, table, wandering).with_columns(**{column: pl.Series(dates)})
    return shuffled(random, table), lambda roles, _: roles["time"] == column


def transformed(random):
    y = (table := clean(random, NUMBERS))["y"].to_numpy().astype(float)
    forms = [y, y / 1.19, np.log1p(y).round(5), -(y**2), np.digitize(y, np.quantile(y, [0.3, 0.7]))]
    return with_leak(random, table, forms[random.integers(len(forms))])


def restated(random):
    y = (table := clean(random, CLASSES))["y"].rank("dense").to_numpy() - 1
    filled = np.where(y == 1, random.lognormal(3, 1, len(y)).round(2), np.nan)
    forms = [WORDS[y + 7], filled, np.nan_to_num(filled), (y + random.random(len(y))).round(4)]
    return with_leak(random, table, forms[random.integers(len(forms))])


def summed(random):
    y = (table := clean(random, NUMBERS[:4]))["y"].to_numpy().astype(float)
    share = random.uniform(0.1, 0.9, len(y)).round(2)
    forms = [(y * share, y - y * share), (y / share, share), (y * (1 + share), y * share)]
    at = random.integers(3)
    table, is_handled = with_leak(random, table, *(each.round(4) for each in forms[at]))
    # The share was measured, so only the quotient has to go.
    return table, is_handled if at != 1 else lambda roles, _: table.columns[-2] in roles["dropped"]


FAULTS = {
    "an entity": grouped,
    "a date": timed,
    "a row number or id": partial(planted.numbered, clean=clean),
    "copied rows": partial(planted.copied, clean=clean),
    "a transform of the target": transformed,
    "a restated class": restated,
    "a formula": summed,
}
