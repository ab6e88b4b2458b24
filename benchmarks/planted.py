"""Generated tables, clean or with one planted fault. Size, names, order and strength all vary.

A fault's function returns the table, and a test of whether a study's roles and findings handled it.
"""

import numpy as np
import polars as pl
from scipy.signal import lfilter

SIZES = (150, 400, 1000, 3000)
WORDS = np.array(
    [
        a + b
        for a in ("ka", "lo", "mi", "su", "ter", "van", "bel", "ro")
        for b in ("ra", "no", "ton", "wick", "sa", "li", "ford", "den")
    ]
)


def name(random, *telling):
    """As often a name that says nothing as one that tells."""
    return str(random.choice(telling)) if random.random() < 0.5 else f"v{random.integers(100, 999)}"


def shuffled(random, table):
    return table[random.permutation(len(table))] if random.random() < 0.5 else table


def with_target(random, numbers, extra=0, classes=None):
    signal = numbers @ random.normal(size=numbers.shape[1]) / np.sqrt(numbers.shape[1])
    y = signal + extra + random.normal(0, random.uniform(0.4, 1.2), len(numbers))
    classes = random.random() < 0.5 if classes is None else classes
    y = (
        np.where(y > np.quantile(y, random.uniform(0.5, 0.85)), "yes", "no")
        if classes
        else y.round(3)
    )
    columns = {f"x{at}": each.round(3) for at, each in enumerate(numbers.T)}
    return pl.DataFrame(columns | {"y": y})


def clean(random, classes=None):
    """With the columns that tempt a check: categories, whole numbers, dates, and a sort order."""
    rows = random.choice(SIZES)
    numbers = random.normal(size=(rows, random.integers(3, 10)))
    numbers += random.uniform(0, 1) * random.normal(size=(rows, 1))
    levels = random.integers(3, 45)
    kind = random.choice(levels, rows, p=random.dirichlet(np.full(levels, 3)))
    numbers[:, 0] += random.normal(0, 0.6, levels)[kind]
    table = with_target(random, numbers, classes=classes)
    days = random.integers(0, 20_000, rows)
    tempting = {
        name(random, "city", "colour"): WORDS[kind]
        if random.random() < 0.6
        else np.char.add("c", kind.astype(str)),
        name(random, "age"): (45 + 12 * numbers[:, 1]).round().clip(18, 90).astype(int),
        name(random, "income"): np.exp(10.5 + 0.5 * numbers[:, 2]).round().astype(int),
        name(random, "birth_date", "dob"): np.datetime64("1945-01-01") + days.astype("m8[D]"),
        name(random, "joined"): np.datetime64("2019-01-01") + (days % 1500).astype("m8[D]"),
        name(random, "month"): random.integers(1, 13, rows),
        name(random, "visits"): random.poisson(6, rows),
    }
    table = table.with_columns(
        **{k: pl.Series(v) for k, v in tempting.items() if random.random() < 0.5}
    )
    return table.sort(str(random.choice(["y", "x1"]))) if random.random() < 0.3 else table


def grouped(random, rows=None, by_prefix=False):
    rows = rows or random.choice(SIZES)
    count = int(np.clip(rows // random.choice([4, 10, 30]), 10, None))
    sizes = np.ones(count) if random.random() < 0.4 else random.lognormal(0, 0.6, count)
    who = np.repeat(
        np.arange(count), np.maximum((rows * sizes / sizes.sum()).round().astype(int), 1)
    )
    share, width = random.uniform(0.35, 0.9), random.integers(3, 10)
    numbers = np.sqrt(share) * random.normal(size=(count, width))[who]
    numbers += np.sqrt(1 - share) * random.normal(size=numbers.shape)
    table = with_target(random, numbers, random.normal(size=count)[who])
    if random.random() < 0.5:
        table = table.with_columns(height=random.integers(150, 200, count)[who])
    labels = [
        np.arange(1, count + 1),
        random.choice(900_000, count, replace=False) + 100_000,
        np.array([f"P{each:04}" for each in range(count)]),
        np.array([f"{each:08x}" for each in random.integers(0, 2**32, count)]),
    ][random.integers(4)][who]
    if by_prefix:
        labels = [
            f"{each}_{at - np.searchsorted(who, who[at]) + 1}" for at, each in enumerate(labels)
        ]
    column = name(random, "patient_id", "subject", "user", "sensor")
    table = shuffled(random, table.with_columns(**{column: pl.Series(labels)}))
    return table, lambda roles, _: roles["group"] == [column] and column not in roles["features"]


def wandering(random, count, rows):
    pull, shocks = random.uniform(0.6, 0.98), random.normal(size=(count, rows + 200))
    return lfilter([np.sqrt(1 - pull**2)], [1, -pull], shocks)[:, 200:]


def autocorrelated(random, rows=None):
    rows = rows or random.choice(SIZES)
    series = wandering(random, random.integers(4, 10), rows)
    return with_target(random, series[1:].T, series[0])


def neighbours(random):
    return autocorrelated(random), lambda roles, _: roles["time"] == "@row"


def timed(random, is_spread=False):
    table = autocorrelated(random)
    steps = np.ones(len(table), int) if random.random() < 0.5 else random.integers(0, 3, len(table))
    dates = pl.Series(np.datetime64("2012-03-01") + steps.cumsum().astype("m8[D]"))
    if is_spread:
        columns = {"year": dates.dt.year(), "month": dates.dt.month(), "day": dates.dt.day()}
    else:
        columns = {name(random, "date", "recorded_at"): dates}
    return shuffled(
        random, table.with_columns(**columns)
    ), lambda roles, _: roles["time"] == next(iter(columns))


def numbered(random, clean=clean):
    table, column = clean(random), name(random, "id", "No", "record_id")
    rows = np.arange(len(table))
    values = [
        rows,
        rows + 5001,
        [f"r-{n:x}" for n in 7919 * rows + 4096],
        10**8 + 7 * random.choice(10**8, len(rows), replace=False),
    ]
    table = shuffled(random, table.with_columns(**{column: pl.Series(values[random.integers(4)])}))
    return table, lambda roles, _: column in roles["dropped"]


def copied(random, clean=clean):
    table = clean(random)
    table = table.vstack(
        table[random.choice(len(table), int(len(table) * random.uniform(0.03, 0.5)))]
    )
    table = shuffled(random, table)
    if random.random() < 0.5:
        table = table.with_row_index(name(random, "id"))
    return table, lambda _, found: found.get("copied-rows") == "fixed"


def with_leak(random, table, *columns):
    """Half of the time, a hundredth of the targets are those of other rows."""
    names = [f"{name(random, 'total', 'outcome')}{'abc'[at]}" for at in range(len(columns))]
    table = table.with_columns(
        **{
            n: pl.Series(c).fill_nan(None) if c.dtype == float else pl.Series(c)
            for n, c in zip(names, columns, strict=True)
        }
    )
    if random.random() < 0.5:
        wrong = random.choice(len(table), len(table) // 100, replace=False)
        table = table.with_columns(
            table["y"]
            .clone()
            .scatter(np.sort(wrong), table["y"][random.choice(len(table), len(wrong))])
        )
    return table, lambda roles, _: all(each in roles["dropped"] for each in names)


def transformed(random):
    y = (table := clean(random, classes=False))["y"].to_numpy()
    forms = [y, 2.5 * y + 7, np.exp(y).round(4), -(y**3), y.round(1), np.digitize(y, [-1, 0, 1])]
    return with_leak(random, table, forms[random.integers(len(forms))])


def missing(random):
    is_yes = (table := clean(random, classes=True))["y"].to_numpy() == "yes"
    return with_leak(random, table, np.where(is_yes, random.normal(size=len(table)), np.nan))


def cut(random):
    table = clean(random)
    score = random.normal(50, 15, len(table)).round(random.integers(0, 3))
    y = np.digitize(score, [[55.2], [40.2], [42.2, 58.2]][random.integers(3)])
    return with_leak(random, table.with_columns(y=WORDS[y]), score)


def formula(random):
    table = clean(random)
    a, b, c = random.lognormal(2, 0.6, (3, len(table))).round(2)
    y, parts = [
        (a + b, (a, b)),
        (a - b + c, (a, b, c)),
        (0.3 * a + 1.7 * b, (a, b)),
        (a * b, (a, b)),
        (a / b * 100, (a, b)),
        (a * b - c, (a, b, c)),
        (100 * a / (a + b), (a, b)),
        (a * b * (1 - c / 100), (a, b, c)),
    ][random.integers(8)]
    return with_leak(random, table.with_columns(y=y.round(2)), *parts)


def spelled(random):
    table = clean(random)
    first, second = random.integers(0, 2, len(table)), random.integers(0, 3, len(table))
    y = 3 * first + second
    parts = (WORDS[20 + y],) if random.random() < 0.5 else (WORDS[first + 9], 10 * second)
    return with_leak(random, table.with_columns(y=WORDS[y]), *parts)


def strong(random):
    y = (table := clean(random))["y"].to_numpy()
    noise, column = random.normal(size=len(y)), name(random, "marker")
    values = (
        y + random.uniform(0.05, 0.3) * y.std() * noise
        if y.dtype == float
        else random.uniform(6, 14) * (y == "yes") + noise
    )
    table = table.with_columns(**{column: values.round(3)})
    return table, lambda roles, found: column in roles["features"] and "strong-feature" in found


FAULTS = {
    "an entity": grouped,
    "an entity as an id's prefix": lambda random: grouped(random, by_prefix=True),
    "a date": timed,
    "a date over three columns": lambda random: timed(random, is_spread=True),
    "alike neighbours": neighbours,
    "a row number or id": numbered,
    "copied rows": copied,
    "a transform of the target": transformed,
    "missing for one class": missing,
    "a straight cut": cut,
    "a formula": formula,
    "one-to-one with the classes": spelled,
    "a strong feature, to be kept": strong,
}
