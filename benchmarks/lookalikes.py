"""Generated tables for the scorer: structures that the corpus has few of, and their lookalikes.

Each function returns a table whose target is y, with its design, its groups and its times.
"""

import numpy as np
import planted
import polars as pl
from planted import SIZES, WORDS, name, shuffled, with_target
from scipy.signal import lfilter


def independent(random):
    return planted.clean(random), "rows", (), ()


def grouped(random):
    table, _ = planted.grouped(random, by_prefix=random.random() < 0.3)
    if random.random() < 0.2:
        # Each has one diagnosis or score, whatever the visit.
        table = table.with_columns(pl.col("y").first().over(table.columns[-1]))
    return table, "group", table.columns[-1:], ()


def timed(random):
    is_spread = random.random() < 0.2
    table, _ = planted.timed(random, is_spread)
    return table, "time", (), ["year"] if is_spread else table.columns[-1:]


def drifting(random):
    """Only a few of many features wander with the date, and the target does not."""
    table = planted.clean(random).select(pl.selectors.matches("^[xy]"))
    rows, count = len(table), random.integers(1, 4)
    drift = random.uniform(0.7, 2) * lfilter([0.24], [1, -0.97], random.normal(size=(count, rows)))
    steps = np.ones(rows, int) if random.random() < 0.5 else random.integers(0, 3, rows)
    column = name(random, "date", "recorded_at")
    table = table[random.permutation(rows)].with_columns(
        *(pl.col(f"x{at}") + each for at, each in enumerate(drift)),
        *(
            pl.Series(f"k{at}", WORDS[random.integers(0, 3, rows)])
            for at in range(random.integers(15))
        ),
        pl.Series(column, np.datetime64("2009-05-01") + steps.cumsum().astype("m8[D]")),
    )
    return shuffled(random, table), "time", (), [column]


def in_order(random):
    return planted.autocorrelated(random), "time", (), ["@row"]


def lone_series(random):
    """Only the target shows the time."""
    rows, step = random.choice([40, 100, 300, 1000]), random.choice(["D", "W", "M"])
    y = planted.wandering(random, 1, rows)[0] + random.uniform(0, 3) * np.linspace(0, 1, rows)
    dates = (np.datetime64("1995-01", step) + np.arange(rows)).astype("M8[D]")
    column = name(random, "date", "week")
    table = pl.DataFrame(random.normal(size=(rows, 3)).round(2))[:, : random.integers(4)]
    table = pl.DataFrame({column: dates, "y": y.round(3), **table.to_dict()})
    return shuffled(random, table), "time", (), [column]


def indicators(random):
    """Levels that wander, beside changes and noise. The target may be any of them."""
    rows, width = random.choice([40, 60, 120, 300, 1000]), random.integers(2, 10)
    shocks = random.normal(size=(width, rows)) + random.uniform(0, 1) * random.normal(size=rows)
    walks = (shocks + random.normal(0, 0.15, (width, 1))).cumsum(axis=1)
    # Daily readings forget their past within a few rows.
    brief = lfilter([1], [1, -random.uniform(0.35, 0.7)], shocks)
    walks = brief if rows > 100 and random.random() < 0.4 else walks
    forms = [walks, walks, brief, shocks]
    values = [walks[0], *(forms[random.integers(4)][at] for at in range(1, width))]
    names = random.permutation(["y", *(f"x{at}" for at in range(1, width))]).tolist()
    table = pl.DataFrame([(each + random.uniform(0, 60)).round(2) for each in values], names)
    if random.random() < 0.5:
        return table, "time", (), ["@row"]
    column = name(random, "t", "period", "day")
    return table.with_row_index(column, 1), "time", (), [column]


def clustered(random):
    """Pupils in schools: the cluster shows in the target, and little in the features."""
    count = random.integers(10, 200)
    sizes = random.lognormal(random.uniform(0.8, 3.3), random.choice([0, 0.3, 0.7]), count)
    who = np.arange(count).repeat(sizes.round().astype(int).clip(1))
    numbers = random.normal(size=(len(who), random.integers(1, 6)))
    numbers += random.normal(0, random.uniform(0, 0.4), (count, numbers.shape[1]))[who]
    table = with_target(random, numbers, random.normal(0, random.uniform(0.35, 1), count)[who])
    table = table.with_columns(pl.col("x0") > 0, age=random.binomial(40, 0.4, len(who)))
    labels = np.sort(random.choice(int(count * random.choice([1, 1.1, 30])), count, False)) + 1
    column = name(random, "school", "clinic", "site_id")
    table = table.with_columns(**{column: labels[who]})
    return (table.with_row_index("n", 1) if random.random() < 0.3 else table), "group", [column], ()


def repeated_measures(random):
    """A few subjects, each measured at the same doses or times, and perhaps on both sides."""
    subjects, steps, sides = random.integers(6, 30), random.integers(3, 25), random.integers(1, 3)
    who, step, side = np.unravel_index(
        np.arange(subjects * steps * sides), (subjects, steps, sides)
    )
    level, slope = random.normal(0, random.uniform(0.3, 1.2), (2, subjects))[:, who]
    y = level + (random.uniform(0, 5) + slope) * step / steps + random.normal(0, 0.4, len(who))
    column = name(random, "subject", "animal", "specimen")
    table = {
        column: who + 1 if random.random() < 0.7 else np.char.add("A", who.astype(str)),
        name(random, "time", "week", "dose") + "_": step * random.choice([1, 2, 7, 0.5]),
        "y": y.round(2),
    }
    table |= {"side": WORDS[side]} if sides > 1 else {}
    table |= {"treated": WORDS[who % 2]} if random.random() < 0.5 else {}
    is_kept = random.random(len(who)) < random.choice([1, 1, 0.8])
    return pl.DataFrame(table).filter(is_kept), "group", [column], ()


def stacked(random):
    """The samples of a few species or treatments, one after the other."""
    rows, kinds = random.choice([60, *SIZES[:3]]), random.integers(2, 7)
    kind = np.sort(random.integers(0, kinds, rows))
    numbers = random.normal(size=(rows, random.integers(2, 8)))
    numbers += random.normal(0, random.uniform(0.5, 3), (kinds, numbers.shape[1]))[kind]
    table = with_target(random, numbers).with_columns(kind=WORDS[random.permutation(kinds)][kind])
    table = table.sort("kind", "x0") if random.random() < 0.3 else table
    return (table.with_row_index("n", 1) if random.random() < 0.4 else table), "rows", (), ()


def pooled(random):
    """A sample that was gathered over some years or months, in no order and with no drift."""
    rows = random.choice([60, 200, *SIZES])
    period = random.integers(0, random.integers(8, 40), rows)
    table = with_target(random, random.normal(size=(rows, random.integers(2, 8))))
    days = random.choice(int(rows * random.uniform(1.5, 8)), rows, random.random() < 0.5)
    values = [
        1990 + period,
        (2010 + period / 12).round(3),
        (np.datetime64("2015-01") + period).astype("M8[D]"),
        *[np.datetime64("2005-01-01") + days.astype("m8[D]")] * 3,
    ][random.integers(6)]
    column = str(random.choice(["year", "date", "built", "sold", "created_at", "v3"]))
    return table.with_columns(**{column: values}), "rows", (), ()


def tempting(random):
    """Columns that are named or laid out like groups and times, and tie no rows together."""
    rows, levels = random.choice([100, *SIZES]), random.integers(5, 25)
    kind = random.choice(levels, rows, p=random.dirichlet(np.full(levels, 4)))
    dose = np.arange(rows) * levels // rows * random.choice([2, 5, 10, 25])
    columns = [
        {str(random.choice(["device", "account", "machine", "store", "unit"])): WORDS[kind % 8]},
        {name(random, "dose", "temperature"): dose},
        {name(random, "time", "reaction_time", "wait"): np.sort(random.lognormal(size=rows))},
        {name(random, "time", "days", "week"): np.sort(random.geometric(0.01, rows))},
    ][random.integers(4)]
    effect = (
        random.choice([0, 1]) * dose / dose.max() if dose is next(iter(columns.values())) else 0
    )
    table = with_target(random, random.normal(size=(rows, random.integers(1, 5))), effect)
    return table.with_columns(**{k: pl.Series(v) for k, v in columns.items()}), "rows", (), ()


def looked_up(random):
    """A few categories from which other columns follow, as a currency does from a country."""
    rows, levels = random.choice(SIZES), random.integers(6, 20)
    kind = random.choice(levels, rows, p=random.dirichlet(np.full(levels, 4)))
    effect = random.normal(0, random.choice([0, 0, 0.5]), levels)[kind]
    table = with_target(random, random.normal(size=(rows, random.integers(1, 5))), effect)
    labels = np.char.add("m", kind.astype(str)) if random.random() < 0.6 else WORDS[kind]
    specs = random.integers(0, random.choice([3, 5, 50], (3, 1)), (3, levels))[:, kind]
    columns = dict(zip("abc", specs[: random.integers(1, 4)], strict=False))
    return (
        table.with_columns(**columns, **{name(random, "chip"): pl.Series(labels)}),
        "rows",
        (),
        (),
    )


def long_form(random):
    """A few series, one below the other, over years of any era."""
    count, periods = random.integers(2, 5), random.integers(20, 300)
    which, when = np.divmod(np.arange(count * periods), periods)
    y = random.normal(0, 3, count)[which] + planted.wandering(random, count, periods).ravel()
    years = random.integers(-500, 1700) + when * random.choice([1, 1, 5, 20])
    column = name(random, "year", "period", "time")
    table = pl.DataFrame({column: years, "kind": WORDS[which], "y": y.round(2)})
    return table.sort(column) if random.random() < 0.3 else table, "time", (), [column]


def categories(random):
    """A brand moves the target and a few features, and new rows will have the same brands."""
    rows, levels = random.choice(SIZES), random.integers(6, 60)
    kind = random.choice(
        levels, rows, p=random.dirichlet(np.full(levels, random.choice([1, 4, 99])))
    )
    numbers = random.normal(size=(rows, random.integers(1, 8)))
    moved = random.random(numbers.shape[1]) < 0.25
    numbers += random.normal(0, random.uniform(0, 0.8), (levels, numbers.shape[1]))[kind] * moved
    table = with_target(random, numbers, random.normal(0, random.uniform(0.3, 2.5), levels)[kind])
    column = random.choice(["brand", "neighbourhood", "colour", "make", "category", "job", "v7"])
    labels = WORDS[kind] if random.random() < 0.7 else np.char.add("type ", kind.astype(str))
    table = table.with_columns(**{str(column): pl.Series(labels)})
    return table.sort(str(column)) if random.random() < 0.25 else table, "rows", (), ()


def catalogue(random):
    """Each row is a used one of many products, whose measurements are the same for all."""
    rows = random.choice(SIZES[1:])
    products = int(rows / random.uniform(3, 12))
    which, quality = random.integers(0, products, rows), random.normal(size=products)
    age = random.integers(0, random.integers(10, 25), rows)
    worth = quality[which] - random.choice([0, 0.1, 0.3]) * age
    table = with_target(random, random.normal(size=(rows, 3)), worth, classes=False)
    table = table.with_columns(**{name(random, "year", "year", "built"): 2021 - age})
    measurements = {
        name(random, "power"): (100 + 15 * quality + random.normal(0, 4, products)).round(),
        name(random, "length"): random.normal(400, random.uniform(5, 60), products).round(),
        name(random, "mileage"): random.uniform(12, 26, products).round(1),
    }
    return (
        table.with_columns(**{k: pl.Series(v[which]) for k, v in measurements.items()}),
        "rows",
        (),
        (),
    )


def panel(random):
    entities, periods = random.integers(6, 60), random.integers(8, 120)
    who, when = np.divmod(np.arange(entities * periods), periods)
    numbers = random.normal(size=(entities, 4))[who] * random.uniform(0, 1.5, 4)
    numbers += planted.wandering(random, 4, periods).T[when] * random.uniform(0, 1, 4)
    numbers += random.normal(0, 0.3, numbers.shape)
    level = random.uniform(0.5, 4) * random.normal(size=entities)[who]
    table = with_target(random, numbers[:, : random.integers(1, 5)], level, classes=False)
    labels = [who + 1, WORDS[who], np.char.add("S", who.astype(str))][random.integers(3)]
    times = [1900 + when, np.datetime64("2015-01-05") + (7 * when).astype("m8[D]")]
    group, time = name(random, "store", "ticker", "item", "region"), name(random, "date") + "_"
    table = table.with_columns(**{group: pl.Series(labels), time: times[random.integers(2)]})
    return shuffled(random, table.sort(random.choice([group, time]))), "panel", [group], [time]


def _coordinates(random, rows):
    """Round some towns, and sometimes at a few sites."""
    towns = random.normal(size=(random.integers(1, 30), 2))
    points = towns[random.integers(0, len(towns), rows)]
    points += random.normal(0, random.uniform(0.2, 1), (rows, 2))
    if random.random() < 0.3:
        points = points[random.integers(0, random.integers(20, max(rows // 4, 30)), rows)]
    centre = np.array([random.uniform(-50, 60), random.uniform(-150, 150)])
    degrees = centre + points * 10 ** random.uniform(-2, 0.7)
    pairs = [
        ("lat", "lon"),
        ("latitude", "longitude"),
        ("northing", "easting"),
        *[("v1", "v2")] * 2,
    ]
    return points, dict(zip(pairs[random.integers(5)], degrees.round(4).T, strict=True))


def placed(random):
    points, columns = _coordinates(random, random.choice([100, 200, *SIZES]))

    def field():
        waves = random.normal(0, random.uniform(1.5, 5), (2, 30))
        return np.cos(points @ waves + random.uniform(0, 7, 30)).sum(axis=1) / 4

    numbers = np.array([random.uniform(0, 1.5) * field() for _ in range(random.integers(1, 6))]).T
    numbers += random.normal(size=numbers.shape)
    table = with_target(random, numbers, random.uniform(0.6, 3) * field())
    return table.with_columns(**columns), "space", [*columns], ()


def unplaced(random):
    """Coordinates that say nothing, or two measurements that could pass for them."""
    rows = random.choice([100, 200, *SIZES])
    numbers = random.normal(size=(rows, 5))
    table = with_target(random, numbers, np.sin(numbers[:, 0]) * numbers[:, 1])
    if random.random() < 0.7:
        return table.with_columns(**_coordinates(random, rows)[1]), "rows", (), ()
    return table.with_columns(pl.col("x0", "x1") * 8 + 40), "rows", (), ()


def logged(random):
    """Nothing depends on the dates, but the file is in their order: new rows will be later."""
    table = with_target(random, random.normal(size=(random.choice([60, *SIZES]), 4)))
    steps = random.poisson(random.choice([0.3, 1, 5]), len(table)) if random.random() < 0.6 else 1
    dates = np.datetime64("2016-05-01") + np.cumsum(np.ones(len(table), int) * steps).astype(
        "m8[D]"
    )
    column, dates = name(random, "date", "created", "day", "sold"), pl.Series(dates)
    if not column.startswith("v") and random.random() < 0.5:
        stamps = [dates.cast(int) + 25_569, dates.dt.epoch("s")]
        dates = stamps[random.integers(2)]
    table = table.with_columns(**{column: dates})
    return table.reverse() if random.random() < 0.2 else table, "time", (), [column]


def registered(random):
    """Nothing is alike in one person's rows, but the name says that they are one person's."""
    table = with_target(random, random.normal(size=(random.choice(SIZES), 4)))
    who = random.integers(0, max(len(table) // random.choice([2, 5, 15, 40]), 6), len(table))
    column = str(random.choice(["patient_id", "customer_id", "subject", "user_no", "participant"]))
    labels = who + 1 if random.random() < 0.5 else np.char.add("P", who.astype(str))
    return table.with_columns(**{column: pl.Series(labels)}), "group", [column], ()


# Only a name or an order shows these, so their changed versions have no right answer.
STATED = (logged, registered)
KINDS = (
    *(logged, *STATED),
    *(independent, independent, categories, categories, catalogue, unplaced, unplaced),
    *(pooled, pooled, tempting, tempting, looked_up, long_form),
    *(stacked, grouped, grouped, clustered, repeated_measures, panel, placed, placed),
    *(timed, drifting, in_order, lone_series, indicators, indicators),
)
