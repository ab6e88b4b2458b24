"""The split engine beside scikit-learn and iterative-stratification, on generated data."""

import numpy as np
from iterstrat.ml_stratifiers import MultilabelStratifiedKFold
from measure import Row, print_table, race
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold, train_test_split

import unseen


def three_parts(rows, rounds):
    random = np.random.default_rng(0)
    X, y = random.normal(size=(rows, 4)), random.integers(0, 3, rows)

    def twice():
        _, rest, _, y_rest = train_test_split(X, y, test_size=0.2, stratify=y, random_state=0)
        train_test_split(rest, y_rest, test_size=0.5, stratify=y_rest, random_state=0)

    times = race(lambda: unseen.train_val_test_split(X, y, stratify=y), twice, rounds)
    return Row(f"three stratified parts of {rows:,} rows by 4", "`train_test_split` twice", *times)


def stratified_folds():
    y = np.random.default_rng(0).integers(0, 3, 10_000_000)
    ours, theirs = unseen.Folds(5, stratify=True), StratifiedKFold(5, shuffle=True, random_state=0)
    times = race(lambda: _walk(ours, y, y), lambda: _walk(theirs, y, y))
    return Row("5 stratified folds of 10,000,000 labels", "`StratifiedKFold`, shuffled", *times)


def grouped_folds(rows, group_count, tables):
    ours, theirs = unseen.Folds(5, stratify=True), StratifiedGroupKFold(5)
    spreads = []
    for seed in range(tables):
        random = np.random.default_rng(seed)
        sizes = random.lognormal(size=group_count)
        groups = random.choice(group_count, rows, p=sizes / sizes.sum())
        usual = random.choice(3, group_count, p=[0.6, 0.3, 0.1])[groups]
        y = np.where(random.random(rows) < 0.6, usual, random.integers(0, 3, rows))
        spreads.append([_spread(cv.split(y, y, groups), np.eye(3)[y]) for cv in (ours, theirs)])
    times = race(lambda: _walk(ours, y, y, groups), lambda: _walk(theirs, y, y, groups))
    work = f"5 stratified folds of {rows:,} rows in {group_count:,} uneven groups"
    return Row(work, "`StratifiedGroupKFold`", *times, _balance(np.mean(spreads, axis=0)))


def multilabel_folds():
    random = np.random.default_rng(0)
    shared = random.normal(size=(100_000, 5)) @ random.normal(size=(5, 50))
    signal = shared + 2 * random.normal(size=shared.shape)
    cuts = [
        np.quantile(s, 1 - p) for s, p in zip(signal.T, np.geomspace(0.001, 0.3, 50), strict=True)
    ]
    y = (signal > cuts).astype(int)
    ours = unseen.Folds(5, stratify=True)
    theirs = MultilabelStratifiedKFold(5, shuffle=True, random_state=0)
    times = race(lambda: _walk(ours, y, y), lambda: _walk(theirs, y, y))
    balance = _balance([_spread(cv.split(y, y), y) for cv in (ours, theirs)])
    return Row("5 folds of 100,000 rows by 50 labels", "iterative-stratification", *times, balance)


def _walk(cv, *data):
    for _ in cv.split(*data):
        pass


def _spread(folds, members):
    """How unevenly the folds share each class, and the rows: standard deviations of shares."""
    held_out = [rows for _, rows in folds]
    shares = np.array([members[rows].sum(axis=0) for rows in held_out]) / members.sum(axis=0)
    return shares.std(axis=0).mean(), np.std([len(rows) / len(members) for rows in held_out])


def _balance(spreads):
    (classes, sizes), (their_classes, their_sizes) = spreads
    return (
        f"class spread {classes:.2g} vs {their_classes:.2g}; size {sizes:.2g} vs {their_sizes:.2g}"
    )


def rows():
    yield three_parts(10_000_000, rounds=5)
    yield three_parts(150, rounds=200)
    yield stratified_folds()
    yield grouped_folds(200_000, 20_000, tables=3)
    yield grouped_folds(4_000, 40, tables=50)
    yield multilabel_folds()


if __name__ == "__main__":
    print_table(rows())
