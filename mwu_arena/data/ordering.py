"""The ways to read a key `k` as a number, a date or text. Each is SQL, and null where it fails."""

from .cells import Cells
from .spelling import MINUS, NOTATIONS, Notation

_TIMES = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")
_DAYS = ("%d %m %Y", "%m %d %Y", "%Y %m %d", "%d %b %Y", "%b %d %Y")
_HALF_A_CENTURY = "interval 50 years"  # over a longer span, two digits do not tell the year


def _dated(day: str) -> str:
    days = dict.fromkeys([day, day.replace("%b", "%B")])
    formats = [(it + time).strip() for it in days for time in _TIMES if it + time]
    date = f"try_strptime(regexp_replace(k, '[-./, ]+', ' ', 'g'), {formats})"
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
# These may show that rows are in order already, but they are too loose to sort by.
_LOOSE = [*map(_dated, ("%b %d", "%d %b", "%b %y")), _matching(r"\d{4}.*", TEXT_ORDER)]

_WORDS = """JANUARY FEBRUARY MARCH APRIL MAY JUNE JULY AUGUST SEPTEMBER SEPT OCTOBER NOVEMBER
    DECEMBER MONDAY TUESDAY WEDNESDAY THURSDAY FRIDAY SATURDAY SUNDAY"""
_NAMES = "|".join(f"{it}|{it[:3]}" for it in _WORDS.split()) + "|SPRING|SUMMER|AUTUMN|FALL|WINTER"
_NOT_TEXT = (
    rf"(^|[^A-Z])({_NAMES})($|[^A-Z])",
    r"\d[.,:/]\d|^\W*\d{1,4}[-' ]\d+\b",  # 0.5, 9:00, 1/31, 1-31
    r"(\d.*|^\pL+)[-/., ](19|20)\d\d\b|^\pL+\. \d{4}$",  # Q4 2029, MAI 2030, JANV. 2030
    r"^[HQW]\d+[-' FY]+\d|^\d[HQ]\d|^[HQ]\d(19|20)\d\d$",  # Q4-29, 4Q29, Q42029
    r"^\d+ ?([AP]\.?M|[HKMS]|MS|MIN|(HOUR|DAY|WEEK|MONTH)S?)$",  # 9 AM, 5K, 2 DAYS
    rf"^\W*[-{MINUS}(.,]\W*\d|^\d+E[-+]?\d+$",  # -$5, .5, 1E30
)
_IS_WHOLE = r"regexp_full_match(k, '\d+')"
_ADDRESS = r"://|\.[A-Z][A-Z0-9]{2,3}$"  # a link or a file's name, which is text whatever it holds


def fitting(cells: Cells, ways: list[str]) -> list[str]:
    """The ways that read every key in the table `spelt`. The first key rules out most."""
    tests = ", ".join(f"{way} is not null as fits{i}" for i, way in enumerate(ways))
    fits = cells.query(f"select {tests} from (from spelt limit 1)")
    likely = (way for way, first in zip(ways, fits, strict=True) if first.all())
    misfit = "from (select {} as key from spelt) where key is null limit 1"
    return [way for way in likely if not len(cells.query(misfit.format(way))[0])]


def strict_ways(cells: Cells, decimal: str | None, names: bool, loose: bool) -> list[str]:
    """Each way to read all the keys. Unless they are `names`, there may be none."""
    numbers = [_number(NOTATIONS[decimal or "point"])]
    if names or not len(cells.query(f"from spelt where not {_IS_WHOLE} limit 1")[0]):
        return fitting(cells, [_BIGINT]) or fitting(cells, numbers) or [TEXT_ORDER]
    numbers = numbers if decimal else [*map(_number, NOTATIONS.values())]
    for ways in ([_ISO], numbers + _DATES + (_LOOSE if loose else []), [_PERIOD]):
        if fits := fitting(cells, ways):
            return fits
    # A few ids may look so by chance, but not one that has no letter.
    alike = "regexp_matches(k, ?) and not regexp_matches(k, ?) as alike"
    verdict = r"avg(alike::int) >= 0.5 or bool_or(alike and not regexp_matches(k, '\pL'))"
    sql = f"select {verdict} from (select k, {alike} from spelt where not {_IS_WHOLE})"
    return [] if cells.query(sql, "|".join(_NOT_TEXT), _ADDRESS)[0][0] else [TEXT_ORDER]
