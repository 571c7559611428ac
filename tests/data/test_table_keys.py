"""`round` restores the order of shuffled keys, or refuses them."""

from datetime import datetime, timedelta

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mwu_arena import InputError
from mwu_arena.data import Table


def played(keys, order, **options):
    """The keys' true ranks, as they are played from rows in this order."""
    table = {"key": [keys[at] for at in order], "rank": order}
    data = Table.of(table, loss="given", round="key", expert="rank", **options).data
    assert data.together == 1
    return data.values[:, 0].tolist()


# Each spelling keeps moments apart that differ by its step.
DAYS = """%Y-%m-%d|%Y/%m/%d|%Y%m%d|%d.%m.%Y|%m/%d/%Y|%d/%m/%y|%m/%d/%y|%y-%m-%d|%y/%m/%d|%b %d, %Y
|%d %B %Y|%d-%b-%y|%d%b%Y|%a %d %b %Y|%A, %B %d, %Y|%Y-%j|%b %d|%d %b|%m/%d|%d/%m|%Y年%m月%d日
|%d%m%Y|%m%d%Y|%y%m%d|%d%m%y|%b. %d, %Y"""
MONTHS = "%Y-%m|%Y.%m|%m/%Y|%m.%Y|%m/%y|%b-%y|%b %Y|%B %Y|%Y %b|%YM%m|%b|%B|%m%Y|%Y%m"
MINUTES = """%Y-%m-%d %H:%M|%Y-%m-%dT%H:%M:%SZ|%Y-%m-%d %I:%M %p|%Y-%m-%d %I:%M%p|%d.%m.%Y %H:%M
|%m/%d/%y %I:%M:%S %p|%H:%M|%I:%M %p|%c"""
STEPS = [(DAYS, timedelta(1)), (MONTHS, timedelta(31)), (MINUTES, timedelta(minutes=61))]
NUMBERS = [
    repr,
    "{:,.2f}".format,
    "{:.3f}".format,
    "{:e}".format,
    "${:,.2f}".format,
    lambda it: f"{4 * it:.0f}%",
    lambda it: f"${4 * it:,.0f}",
    lambda it: f"{it:g}".replace(".", ","),
    lambda it: f"{it:,.2f}".translate(str.maketrans(".,", ",.")),
    lambda it: f"{4 * it:,.0f}",
    lambda it: f"{4 * it:,.0f}".replace(",", " "),
    lambda it: 2**60 + int(4 * it),
    lambda it: str(10**30 + int(4 * it)),
    lambda it: it * 1e-20,
    lambda it: f"Q{int(4 * it) % 4 + 1} {5000 + int(4 * it) // 4}",
    lambda it: f"{5000 + int(4 * it) // 4}Q{int(4 * it) % 4 + 1}",
    lambda it: f"t{int(4 * it):+}",
]
WEEKS = ["{0}{1}", "{0}.{1}", "{1:02}{0}", "wk{1:02}-{2:02}", "{0} {3}"]
FRENCH = "janvier février mars avril mai juin juillet août septembre octobre novembre décembre"


@st.composite
def moments(draw):
    spellings, step = draw(st.sampled_from(STEPS))
    spelling = draw(st.sampled_from(spellings.replace("\n", "").split("|")))
    start = draw(st.datetimes(datetime(1966, 1, 1), datetime(2035, 1, 1)))
    counts = sorted(draw(st.sets(st.integers(0, 45), min_size=2, max_size=6)))
    times = [start + count * step for count in counts]
    if "%d" not in spelling and ":" in spelling:  # a time of day, so all are on one day
        times = sorted({it.time() for it in times})
    keys = [it.strftime(spelling) for it in times]
    if draw(st.booleans()) and any(mark in spelling for mark in "/ "):
        keys = [it.replace("/0", "/").replace(" 0", " ").removeprefix("0") for it in keys]
    return list(dict.fromkeys(keys))


@st.composite
def numbers(draw):
    quarters = sorted(draw(st.sets(st.integers(-6000, 6000), min_size=2, max_size=6)))
    return list(map(draw(st.sampled_from(NUMBERS)), (it / 4 for it in quarters)))


@st.composite
def weeks(draw):
    """Weeks or months around the turn of a year."""
    spelling, year = draw(st.sampled_from(WEEKS)), draw(st.integers(1990, 2030))
    length = 12 if "{3}" in spelling else 52
    counts = sorted(draw(st.sets(st.integers(-6, 12), min_size=2, max_size=6)))
    parts = (divmod(year * length + count, length) for count in counts)
    return [spelling.format(y, at + 1, y % 100, FRENCH.split()[at % 12]) for y, at in parts]


def restores_or_refuses(keys, random):
    order = random.sample(range(len(keys)), len(keys))
    try:
        assert played(keys, order) == sorted(order)
    except InputError as refusal:
        assert "the keys in 'key'" in str(refusal)


@settings(max_examples=20)
@given(moments() | numbers() | weeks(), st.randoms())
def test_shuffled_keys_are_restored_or_refused(keys, random):
    restores_or_refuses(keys, random)


@pytest.mark.exhaustive
@settings(max_examples=800)
@given(moments() | numbers() | weeks(), st.randoms())
def test_many_shuffled_keys_are_restored_or_refused(keys, random):
    restores_or_refuses(keys, random)


@pytest.mark.parametrize(
    "keys",
    [
        ["2030-01-31 9:00 AM", "2030-01-31 1:00 PM"],
        ["2030-01-31T12:00+05:00", "2030-01-31T09:00Z"],
        ["1/31/30", "2/1/30"],
        ["Jan 31, 2030", "February 1, 2030"],
        ["2029-W52", "2030-W1", "2030-W10"],
        ["0,25", "0,5"],
        np.array([2**53, 2**53 + 1]),
        ["02", "10", "US"],
        ["web09-en0000-66-24091", "web09-en0001-12-11111"],
        ["FRA", "GER", "MAR"],
        ["Q4 2029", "Q1 2030"],
        ["20Nov2023", "01Dec2023"],
        ["Mon 20 Nov 2023", "Fri 1 Dec 2023"],
        ["Monday, November 20, 2023", "Friday, December 1, 2023"],
        ["Jan. 5, 2020", "March 2, 2020", "Sept. 1, 2020"],
        [201011, 201012, 201101],
        [9, 10112, 10201, 30122023],
        ["doc1-02", "doc2-01", "item-3"],
    ],
    ids=str,
)
def test_keys_that_are_restored(keys):
    assert played(keys, list(range(len(keys)))[::-1]) == list(range(len(keys)))


@pytest.mark.parametrize(
    "keys", ["1/31|2/1", "Dec-99|Jan-00", "Q4-29|Q1-30", "12/31/68|1/13/69", "Thu|Fri"]
)
def test_keys_that_are_refused(keys):
    with pytest.raises(InputError, match="look like dates, times or numbers"):
        played(keys.split("|"), [0, 1])


@pytest.mark.parametrize(
    "keys",
    [
        "31122023|01012024",
        "12312023|1012024",
        "122023|012024",
        "991231|101",
        "202352|20241",
        "2023.52|2024.1|2024.2|2024.10",
        "2024.9|2024.10",
        "wk52-23|wk01-24",
        "2020 janvier|2020 février",
        "t-2|t-1|t+1",
        "aB|Ab",
        "a|\N{FULLWIDTH LATIN SMALL LETTER A}",
        "1.1|1.10",
        "01|1",
    ],
)
def test_keys_that_would_be_misplaced_or_merged_are_refused(keys):
    with pytest.raises(InputError, match=r"write them like|two keys alike") as refusal:
        played(keys.split("|"), [*range(keys.count("|") + 1)])
    assert "--decimal" not in str(refusal.value)


def test_packed_dates_in_order_need_no_round():
    table = {"date": ["30122023", "31122023", "01012024"], "a": [0.5, 1, 0], "b": [1, 0, 0.5]}
    assert Table.of(table, loss="given").data.values[:, 0].tolist() == [0.5, 1, 0]


def test_decimal_says_whether_a_comma_parts_thousands():
    with pytest.raises(InputError, match="--decimal"):
        played(["999", "1,000"], [1, 0])
    assert played(["999", "1,000"], [1, 0], decimal="point") == [0, 1]


@pytest.mark.parametrize("spelling", ["{}", "{}.0", "00{}"])
def test_whole_keys_join_whatever_their_spelling_and_size(spelling):
    days = [9, 10, 10**18 - 1]
    table = {"day": days, "who": ["7", "ann", "7"], "guess": [1.5, 2.5, 3.5]}
    truth = {"day": [spelling.format(it) for it in [10**19, *days[::-1]]], "y": [4, 3, 2, 1]}
    roles = {"round": "day", "by": "who", "value": "guess", "expert": "7", "loss": "square"}
    data = Table.of(table, "y", truth=truth, **roles).data
    assert (data.values.tolist(), data.outcomes.tolist()) == ([[1.5], [3.5]], [1, 3])
