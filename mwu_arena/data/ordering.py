"""The ways to read a key `k` as a number, a date or text. Each is SQL, and null where it fails."""

from typing import Literal

from .cells import Cells
from .spelling import MINUS, NOTATIONS, Notation

Use = Literal["sort", "join", "name", "check"]  # the last: are the rows in order already?
_TIMES = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")
_DAYS = ("%d %m %Y", "%m %d %Y", "%Y %m %d", "%d %b %Y", "%b %d %Y", "%d%b%Y")
_HALF_A_CENTURY = "interval 50 years"  # over a longer span, two digits do not tell the year
_SPACED = r"""regexp_replace(regexp_replace(replace(k, 'SEPT.', 'SEP'),
    '^(MON|TUE|WED|THU|FRI|SAT|SUN)[A-Z]*\W+', ''), '[-./, ]+', ' ', 'g')"""


def _dated(day: str, text: str = _SPACED) -> str:
    days = dict.fromkeys([day, day.replace("%b", "%B")])
    formats = [(it + time).strip() for it in days for time in _TIMES if it + time]
    date = f"try_strptime({text}, {formats})"
    near = f"{date} < min({date}) over () + {_HALF_A_CENTURY}"
    return f"if({near if '%y' in day else f'year({date}) > 999'}, epoch({date}), null)"


def _matching(pattern: str, value: str) -> str:
    return f"if(regexp_full_match(k, '{pattern}'), {value}, null)"


def _number(notation: Notation) -> str:
    """A double keeps small fractions apart, and a decimal keeps large whole numbers apart."""
    rough, exact = (f"try_cast({notation.plain('k')} as {it})" for it in ("double", "dec(38, 12)"))
    is_padded = r"regexp_matches(k, '^0\d[.,]')"  # as a day is in 01.02
    both = f"if({exact} is null or {is_padded}, null, row({rough}, {exact}))"
    return _matching(notation.pattern, both)


# The same as `_number` for most whole numbers, without DuckDB's slow cast of text to a decimal.
_BIGINT = _matching(r"\d{1,18}", "row(k::bigint::double, k::bigint::dec(38, 12))")
TEXT_ORDER = r"""array_to_string([if(part ~ '\d+', lpad(part, 40, '0'), part)
    for part in regexp_extract_all(k, '\d+|\D+')], '') || ' ' || k"""  # q10 comes after q9
_CLOCK = r"[ T]\d\d?:\d\d(:\d\d(\.\d{1,6}0*)?)? ?(Z|UTC|[-+]\d\d(:?\d\d)?)?"
_ISO = _matching(rf"\d{{4}}-\d\d-\d\d({_CLOCK})?", "epoch(try_cast(k as timestamptz))")
_FORMATS = (*_DAYS, *(it.replace("%Y", "%y") for it in _DAYS), "%Y %b %d", "")
_DATES = [*map(_dated, (*_FORMATS, "%m %Y", "%Y %m", "%b %Y", "%Y %b"))]
_PERIOD = _matching(r"\d{4}[-/ ]?[HQMW]?\d\d?", TEXT_ORDER)
_QUARTER = _matching(r"[HQ]\d[-/ ]\d{4}", "right(k, 4) || left(k, 2)")
# Numbers that fit one of these too are refused, unless both readings give one order.
_YEAR, _WEEK = r"(19|20)\d\d", r"([0-4]?\d|5[0-3])"
_YEAR_FIRST = _matching(rf"{_YEAR}\d{{1,3}}", "row(left(k, 4), k[5:]::int)")
_YEAR_LAST = _matching(_WEEK + _YEAR, "row(right(k, 4), k::int)")
_EIGHT = _matching(rf"\d{{3,4}}{_YEAR}", "lpad(k, 8, '0')")  # a spreadsheet drops leading zeros
_SIX = _matching(r"\d{3,6}", "if((select max(length(k)) from spelt) = 6, lpad(k, 6, '0'), null)")
_PACKED = [_YEAR_LAST, _dated("%d%m%Y", _EIGHT), _dated("%m%d%Y", _EIGHT)]
_PACKED += [_dated(it, _SIX) for it in ("%y%m%d", "%d%m%y", "%m%d%y")]
_IS_DOTTED = rf"k ~ '{_YEAR}\.{_WEEK}' or exists(from spelt where k ~ '.*\.\d0')"  # 2030.9, 1.10
_DOTTED = _matching(r"\d+\.\d\d?", f"if({_IS_DOTTED}, {TEXT_ORDER}, null)")
# These may show that rows are in order already, but they are too loose to sort by.
_LOOSE = [*map(_dated, ("%b %d", "%d %b", "%b %y")), _matching(r"\d{4}.*", TEXT_ORDER)]

_WORDS = """JANUARY FEBRUARY MARCH APRIL MAY JUNE JULY AUGUST SEPTEMBER SEPT OCTOBER NOVEMBER
    DECEMBER MONDAY TUESDAY WEDNESDAY THURSDAY FRIDAY SATURDAY SUNDAY"""
_NAMES = "|".join(f"{it}|{it[:3]}" for it in _WORDS.split()) + "|SPRING|SUMMER|AUTUMN|FALL|WINTER"
_NOT_TEXT = (
    rf"(^|[^A-Z])({_NAMES})($|[^A-Z])",
    r"\d[.,:/]\d|^\W*\d{1,4}[-' ]\d+\b",  # 0.5, 9:00, 1/31, 1-31
    r"(\d.*|^\pL+)[-/., ](19|20)\d\d\b|^\pL+\. \d{4}$",  # Q4 2029, MAI 2030, JANV. 2030
    rf"^{_YEAR}\W+(\pL{{3,}}|[IV]+)\W*\d*$|^T ?[-{MINUS}] ?\d+$",  # 2030 MAI, 2030 IV, T-4
    r"^([HQWM]|WK|WEEK|[CK]W) ?\d+[-' FY]+\d|^\d[HQ]\d|^[HQ]\d(19|20)\d\d$",  # Q4-29, 4Q29, Q42029
    r"^\d+ ?([AP]\.?M|[HKMS]|MS|MIN|(HOUR|DAY|WEEK|MONTH)S?)$",  # 9 AM, 5K, 2 DAYS
    rf"^\W*[-{MINUS}(.,]\W*\d|^\d+E[-+]?\d+$",  # -$5, .5, 1E30
)
_SIGNED = r"\pL{1,5}( ?\+|[ _=]-)\d+"  # one such key shows that the others' hyphens are signs
_IS_WHOLE = r"regexp_full_match(k, '\d+')"
_ADDRESS = r"://|\.[A-Z][A-Z0-9]{2,3}$"  # a link or a file's name, which is text whatever it holds


def fitting(cells: Cells, ways: list[str]) -> list[str]:
    """The ways that read every key in the table `spelt`. The first key rules out most."""
    tests = ", ".join(f"{way} is not null as fits{i}" for i, way in enumerate(ways))
    fits = cells.query(f"select {tests} from (from spelt limit 1)")
    likely = (way for way, first in zip(ways, fits, strict=True) if first.all())
    misfit = "from (select {} as key from spelt) where key is null limit 1"
    return [way for way in likely if not len(cells.query(misfit.format(way))[0])]


def strict_ways(cells: Cells, decimal: str | None, use: Use) -> list[str]:
    """Each way to read all the keys. Unless they are names, there may be none."""
    numbers = [_number(NOTATIONS[decimal or "point"])]
    if use == "name" or not len(cells.query(f"from spelt where not {_IS_WHOLE} limit 1")[0]):
        plain = fitting(cells, [_BIGINT]) or fitting(cells, numbers) or [TEXT_ORDER]
        dated = [] if use == "name" else fitting(cells, [_YEAR_FIRST]) or fitting(cells, _PACKED)
        return plain + dated
    numbers = [*(numbers if decimal else map(_number, NOTATIONS.values())), _DOTTED]
    dates = _DATES + _LOOSE if use == "check" else _DATES
    for ways in ([_ISO], numbers + dates, [_PERIOD, _QUARTER]):
        if fits := fitting(cells, ways):
            return fits
    # A few ids may look so by chance, but not one that has no letter.
    alike = "regexp_matches(k, ?) and not regexp_matches(k, ?) as alike"
    verdict = r"avg(alike::int) >= 0.5 or bool_or(alike and not regexp_matches(k, '\pL'))"
    verdict += f" or bool_or(k ~ '{_SIGNED}')"
    sql = f"select {verdict} from (select k, {alike} from spelt where not {_IS_WHOLE})"
    return [] if cells.query(sql, "|".join(_NOT_TEXT), _ADDRESS)[0][0] else [TEXT_ORDER]
