import struct
from datetime import date

import numpy as np
import polars as pl
import xxhash

from unseen.core.arrays import draws_by_position, random_stream
from unseen.tables.columns import infer_columns
from unseen.tables.copies.rows import find_copies
from unseen.tables.keys import make_distinct, sum_cells
from unseen.tables.table import Table

TABLE = {"n": [1.5, 0.1, None], "Town": ["Ash", None, "Oak"], "on": [date(2020, 1, 31)] * 3}


def keys(columns):
    table = pl.DataFrame(columns)
    return make_distinct(sum_cells(table, infer_columns(table)).named).tolist()


def test_golden_keys():
    assert keys(TABLE) == [0x149A4755A2C48693, 0x0E00D29F4E761493, 0x360AB1F564F18796]


def test_golden_draws():
    # The first outputs of SplitMix64's reference code from the seed 0.
    stream = random_stream(0)
    assert [next(stream), next(stream)] == [0xE220A8397B1DCDAF, 0x6E789E6AA1B965F4]
    assert draws_by_position(2, 0).tolist() == [0x48218226FF3CD4BF, 0xEA8568D2E45FD6CB]


def test_the_documented_recipe_gives_the_key():
    def mix(bits):
        bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        bits = (bits ^ bits >> 27) * 0x94D049BB133111EB % 2**64
        return bits ^ bits >> 31

    def text(word):
        return xxhash.xxh64_intdigest(word.encode(), 42)

    number = mix(struct.unpack("Q", struct.pack("d", 1.5))[0] ^ 0x9E3779B97F4A7C15)
    moment = mix(1_580_428_800_000_000 ^ 0xD1B54A32D192ED03)
    cells = {"n": number, "town": text("ash"), "on": moment}
    total = sum(cell * (text(name) | 1) for name, cell in cells.items())
    assert keys(TABLE)[0] == mix(total % 2**64)


def test_spelling_and_column_order_change_no_key():
    written = {
        "ON": ["31/01/2020", "2020-01-31", "31 Jan 2020"],
        "town": [" ASH", "N/A", "oak"],
        "n": ["1.50", "0.10000000000000002", "?"],
    }
    assert keys(written) == keys(TABLE)


def test_a_word_in_a_column_of_numbers_changes_no_other_key():
    assert keys({"a": ["1.0", "2", "many"]})[:2] == keys({"a": [1, 2]})


def test_rows_that_differ_have_other_keys():
    big = 2**45
    assert len(set(keys({"a": [0, 1, big, big + 1, None, 0], "b": [1, 0, 0, 0, 0, None]}))) == 6


def copies(columns, most_rows=100):
    table = pl.DataFrame(columns)
    kinds = infer_columns(table)
    return find_copies(Table("t", table), kinds, sum_cells(table, kinds).named, most_rows)


def test_isolated_repeats_are_copies():
    rows = np.random.default_rng(0).normal(size=(50, 4))
    link, _ = copies(np.vstack([rows, rows[[3, 3, 9]]]))
    assert np.flatnonzero(link >= 0).tolist() == [3, 9, 50, 51, 52]
    assert link[3] == link[50] == link[51] != link[9] == link[52]


def test_repeats_in_a_dense_table_are_chance():
    assert copies(np.random.default_rng(0).integers(0, 3, (500, 4))) == (None, 0)


def test_equal_free_text_is_a_copy():
    link, _ = copies({"text": [f"see you at gate {n % 40} tonight" for n in range(41)]})
    assert np.flatnonzero(link >= 0).tolist() == [0, 40]


def test_a_block_larger_than_the_test_part_is_counted_and_not_joined():
    rows = np.random.default_rng(0).normal(size=(50, 4))
    assert copies(np.vstack([rows, rows[[0] * 20]]), most_rows=10) == (None, 21)


def test_single_precision_and_long_ids_hash_as_they_are_written():
    assert keys({"a": pl.Series([0.1, 1.37], dtype=pl.Float32)}) == keys({"a": ["0.1", "1.37"]})
    ids = [2**60, 2**60 + 1]
    assert keys({"a": ids}) == keys({"a": [str(each) for each in ids[::-1]]})[::-1]


def test_a_near_miss_does_not_hide_a_copy_of_measurements():
    rows = np.random.default_rng(0).normal(size=(50, 3))
    link, _ = copies(np.vstack([rows, rows[7], rows[7] * [1, 1, np.nan]]))
    assert np.flatnonzero(link >= 0).tolist() == [7, 50]
