import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from unseen import UnseenError
from unseen.splitting.sizes import parse_sizes


@pytest.mark.parametrize(
    ("sizes", "weights"),
    [
        ("80/10/10", (8, 1, 1)),
        ("80%:10%:10%", (8, 1, 1)),
        ("8:1:1", (8, 1, 1)),
        ("0.75/0.25", (3, 0, 1)),
        ("56.25/18.75/25", (9, 3, 4)),
        ("rest/500/500", (2, 1, 1)),
        ("rest/10%/10%", (8, 1, 1)),
        ("1500/500", (3, 0, 1)),
        ((0.7, 0.2, 0.1), (7, 2, 1)),
        ((1 - 0.1 - 0.2, 0.2, 0.1), (7, 2, 1)),
        ((1 / 3, 1 / 3, 1 / 3), (1, 1, 1)),
    ],
)
def test_sizes(sizes, weights):
    assert parse_sizes(sizes).weights(2000) == weights


@pytest.mark.parametrize(
    ("sizes", "message"),
    [
        ("70/10/10", "add up to 90. Write 80/10/10, or 7:1:1 to keep their proportions."),
        ("0.7/0.1/0.1", "add up to 0.9. Write 0.8/0.1/0.1, or 7:1:1"),
        ("70%:10%:10%", "add up to 90"),
        ("800/100/100", "there are 2,000 rows to split. Write rest/100/100"),
        ("rest/1500/500", "nothing for the rest"),
        ("100/0", "empty"),
        (0.2, "cannot read"),
    ],
)
def test_wrong_sizes_name_the_fault(sizes, message):
    with pytest.raises(UnseenError) as error:
        parse_sizes(sizes).weights(2000)
    assert message in error.value.message


@given(st.lists(st.sampled_from(["rest", *"/:%.-e ", "0", "1", "5", "50"])).map("".join))
def test_any_text_gives_weights_or_our_error(text):
    with contextlib.suppress(UnseenError):
        train, validation, test = parse_sizes(text).weights(100)
        assert min(train, test) > 0 <= validation
