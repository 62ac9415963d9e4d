"""A table's times: seconds in any unit, frame numbers, times of day and dates."""

import logging
import re
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from orndroids.base.errors import InputError
from orndroids.formats.metadata import Rows
from orndroids.formats.tracks.header import FRAMES, SECONDS, frame_rate, last_word, stated_rate
from orndroids.formats.tracks.table import MISSING, Table, read_numbers
from orndroids.formats.trajectory import MAX_MAGNITUDE

log = logging.getLogger("orndroids")


_DAY = 86400  # seconds
_LATEST_TIME = 1e19  # Clocks may count nanoseconds since 1970.
_DATE_FORMATS = "%Y-%m-%d", "%d-%b-%Y", "%d-%m-%Y", "%d-%m-%y", "%m-%d-%Y", "%m-%d-%y"
_DAY_NUMBER = re.compile(r"[3-5]\d{4}(?:[.,]\d+)?")  # A spreadsheet's date, from 1982 to 2064.
_STAMP = re.compile(
    r"(?:(?P<date>.*\S) +)?(?P<clock>\d{1,4}(?::\d\d?){1,2}(?:[.,]\d+)?)"
    r" ?(?P<half>[ap]m)?(?: UTC)?",
    re.IGNORECASE,
)


class Clock(NamedTuple):
    """What is known of a table's times."""

    is_dated: bool  # whether they are dates or times of day
    is_assumed: bool  # whether nothing gave the frame rate
    speedup: float  # how much faster --rate makes it than its own times do


def read_times(
    table: Table, columns: dict[str, int], mark: str, rate: float | None
) -> tuple[Rows, Clock]:
    """Each row's `time` in seconds, and its `tick` if frames are numbered.

    With no column for either, each row is a frame.
    """
    frames, seconds, is_dated = _frames_and_seconds(table, columns, mark)
    is_assumed = seconds is None and not rate and not stated_rate(table.comments)
    speedup = 1.0
    if seconds is not None and frames is None:
        if rate:
            log.warning("%s: it has times and no frame numbers, so --rate is not used.", table.path)
        rows = {"time": seconds}
    else:
        if frames is None:
            frames = table.ranks()
        if seconds is None or rate:
            rows = {"time": frames / frame_rate(rate, table.comments)}
            if seconds is not None and _span(seconds) > 0 and _span(frames) > 0:
                speedup = _span(seconds) / _span(rows["time"])
        else:
            rows = {"time": _unrounded(seconds, frames)}
        np.nan_to_num(frames, copy=False)
        rows["tick"] = frames.astype(np.int32 if np.abs(frames).max() < 2**31 else np.int64)
    rows["time"][np.abs(rows["time"]) < 1e-12] = 0
    return rows, Clock(is_dated, is_assumed, speedup)


def numeric_times(table: Table, columns: dict[str, int]) -> list[int]:
    """The columns of frames and times that hold plain numbers."""
    found = [columns[role] for role in ("frame", "time") if role in columns]
    if "time" in columns and _has_colons(table, columns["time"]):
        return [at for at in found if at != columns["time"]]
    return found


def check_clocks_agree(table: Table, column: int, seconds: NDArray, others: list[int]) -> None:
    """Refuse times with no unit, if a column of dates and times runs at quite another pace."""
    if last_word(table.names[column]) in SECONDS or _has_colons(table, column):
        return
    for other in others:
        if not _has_colons(table, other):
            continue
        try:
            steps = np.diff(_clock_times(table, [other], count=10_000))
        except InputError:
            continue
        own = np.diff(seconds[: len(steps) + 1])
        both = (own > 0) & (steps > 0)
        # One that seldom moves is a coarse clock, or the start of a recording.
        if 2 * both.sum() > (own > 0).sum():
            ratio = np.median(own[both] / steps[both])
            if not 0.5 < ratio < 2:
                name, dated = table.names[column], table.names[other]
                raise InputError(
                    f"{table.where}: {name} counts {ratio:.3g} for each second of {dated}. Give "
                    f"--columns time={dated}, or time={name} if that is in seconds."
                )


def _frames_and_seconds(
    table: Table, columns: dict[str, int], mark: str
) -> tuple[NDArray | None, NDArray | None, bool]:
    """The rows' frame numbers and seconds, if the table has them, and whether those are dated."""
    time = columns.get("time", -1)
    numbers = {}
    for at in numeric_times(table, columns):
        limit = _LATEST_TIME if at == time else MAX_MAGNITUDE / 10
        numbers[at] = read_numbers(table, at, mark, limit)
    frames = numbers.get(columns.get("frame", -1))
    if time in numbers and last_word(table.names[time]) in FRAMES:
        return numbers[time], None, False
    days = _day_numbers(table, columns, numbers)
    if days is not None:
        return frames, np.round((days - np.fmin.reduce(days)) * _DAY, 3), True
    if time in numbers:
        seconds = numbers[time]
        seconds *= _time_unit(table, time, seconds)
        return frames, seconds, np.fmin.reduce(seconds) > 3e8  # Those are seconds since 1970.
    if "time" in columns or ("date" in columns and frames is None):
        written = [columns[role] for role in ("date", "time") if role in columns]
        return frames, _clock_times(table, written), True
    return frames, None, False


def _time_unit(table: Table, column: int, times: NDArray[np.float64]) -> float:
    """The seconds that a time column counts in."""
    name = table.names[column]
    if unit := SECONDS.get(last_word(name)):
        return unit
    huge = np.abs(times) > 1e11  # Seconds since 1970 are far fewer.
    if huge.any():
        row = int(huge.argmax())
        size = abs(times[row])
        likely = next((unit for unit in ("ms", "us") if size * SECONDS[unit] < 1e11), "ns")
        why = (
            f"which is too large for seconds. Name the unit in its header, as `{name} ({likely})`."
        )
        raise table.fault(column, row, why)
    if re.search(r"[(\[]", name):
        log.warning("%s: the unit of %r is unknown, so it is taken as seconds.", table.path, name)
    elif 30_000 < np.fmin.reduce(times) <= np.fmax.reduce(times) < 60_000:
        message = (
            "%s: if its times are a spreadsheet's dates, and not seconds, head them `%s (days)`."
        )
        log.warning(message, table.path, name)
    return 1.0


def _unrounded(seconds: NDArray, frames: NDArray) -> NDArray:
    """Times made even again, if they were only rounded, as 0.03, 0.07, 0.1 are.

    The rounding would otherwise show as jitter in the speeds.
    """
    if not np.isfinite(seconds + frames).all() or np.ptp(frames) <= 1:
        return seconds
    ends = [frames.argmin(), frames.argmax()]
    for digits in (2, 3):
        if np.array_equal(seconds.round(digits), seconds):
            even = np.interp(frames, frames[ends], seconds[ends])
            if 1e-6 < np.abs(even - seconds).max() < 10**-digits:
                return even
    return seconds


def _span(values: NDArray) -> float:
    return float(np.fmax.reduce(values) - np.fmin.reduce(values))


def _has_colons(table: Table, column: int) -> bool:
    return any(table.cells[column].containing(":"))


# A spreadsheet's dates and times, which are numbers of days


def _day_numbers(
    table: Table, columns: dict[str, int], numbers: dict[int, NDArray]
) -> NDArray[np.float64] | None:
    """(rows,) times as a spreadsheet counts them, in days, if they can hardly be seconds."""
    time = columns.get("time", -1)
    dates = _spreadsheet_dates(table, columns["date"]) if "date" in columns else None
    if time not in numbers:
        return None if "time" in columns or "frame" in columns else dates
    times, name = numbers[time], table.names[time]
    instants = np.unique(times[~np.isnan(times)])
    if not len(instants) or last_word(name) in SECONDS or re.search(r"[(\[]", name):
        return None
    if dates is not None and 0 < instants[0] <= instants[-1] < 1:
        days = np.floor(dates) + times  # The time of day is a fraction of one.
    elif _are_times_of_day(instants) or _are_day_numbers(instants, name):
        days = times
    else:
        return None
    message = "%s: its times are taken as a spreadsheet's days. For seconds, head them `%s (s)`."
    log.warning(message, table.path, name)
    return days


def _spreadsheet_dates(table: Table, column: int) -> NDArray[np.float64] | None:
    """(rows,) a column's dates, if every one is written as a spreadsheet's day number."""
    cells, which = table.distinct(column)
    days = []
    for cell in map(str.strip, cells):
        if cell.lower() in MISSING:
            days.append(np.nan)
        elif _DAY_NUMBER.fullmatch(cell):
            days.append(float(cell.replace(",", ".")))
        else:
            return None
    return np.array(days)[which]


def _are_day_numbers(instants: NDArray[np.float64], name: str) -> bool:
    """Whether sorted times, in a column of this name, are a spreadsheet's dates."""
    if not 30_000 < instants[0] < instants[-1] < 60_000:
        return False
    return "date" in name.lower() or _too_close_for_seconds(instants)


def _are_times_of_day(instants: NDArray[np.float64]) -> bool:
    """Whether sorted times are fractions of a day, and not a fast camera's first second."""
    if not 0.01 < instants[0] < instants[-1] < 1 or not _too_close_for_seconds(instants):
        return False
    steps = np.diff(instants) * _DAY
    return bool(1e-3 <= np.median(steps) < 1.01 or _off_whole(steps) < 0.01)


def _too_close_for_seconds(instants: NDArray[np.float64]) -> bool:
    """Whether sorted times, as seconds, come at over 250 a second and not in whole milliseconds.

    They must also last under a second, or be whole seconds apart when they are taken as days.
    """
    elapsed = instants - instants[0]
    close = np.median(np.diff(elapsed)) < 1 / 250 and _off_whole(elapsed * 1000) > 1e-4
    return bool(close and (elapsed[-1] < 1 or _off_whole(elapsed * _DAY) < 0.01))


def _off_whole(values: NDArray) -> float:
    """How far any of the values is from a whole number."""
    return np.abs(values - values.round()).max()


# Dates and times of day as text


def _clock_times(table: Table, columns: list[int], count: int | None = None) -> NDArray[np.float64]:
    """(rows,) seconds from the earliest of times such as 12:00:01.5 or 2024-05-01 12:00:01.5.

    The date and the time of day may be two columns. A `count` takes only the first rows.
    """
    why = "which is not a time, or could be two. Write seconds, 12:00:01.5 or "
    why += "2024-05-31 12:00:01.5."
    parse = lru_cache(maxsize=10_000)(_date_and_seconds)
    seconds = np.full(len(table.lines[:count]), np.nan)
    day = np.zeros(len(seconds), np.int32)
    days: dict[str | None, int] = {None: 0}
    rows = zip(*(map(str.strip, table.cells[at]) for at in columns), strict=True)
    for row, cells in enumerate(islice(rows, count)):
        if cells[-1].lower() not in MISSING:
            try:
                date, seconds[row] = parse(" ".join(cells).strip())
            except ValueError:
                raise table.fault(columns[0], row, why) from None
            day[row] = days.setdefault(date, len(days))
    dates = [date for date in days if date is not None]
    midnights = _midnights(dates)
    if dates and not midnights:
        raise table.fault(columns[0], np.argmax(day > 0), why)
    seconds += np.array([0, *map(midnights.get, dates)])[day]
    ordered = np.unique(seconds[~np.isnan(seconds)])
    if "" in midnights and ordered[0] < 3600 and _DAY - 3600 < ordered[-1] < _DAY:
        # Times of day at both ends, with most of the day empty between, have passed midnight.
        gaps = np.diff(ordered)
        if gaps.max() > _DAY / 2:
            seconds[seconds <= ordered[gaps.argmax()]] += _DAY
    return np.round(seconds - np.fmin.reduce(seconds), 6)


def _date_and_seconds(cell: str) -> tuple[str | None, float]:
    """A date as it is written, and the seconds into it. With None, they are seconds since 1970."""
    if stamp := _STAMP.fullmatch(cell):
        fields = [float(field) for field in stamp["clock"].replace(",", ".").split(":")]
        # Two fields are hours and minutes beside a date, and otherwise minutes and seconds.
        of_day = (stamp["date"] or stamp["half"]) and stamp["clock"][-3:-2] == ":"
        if len(fields) == 2:
            fields = [*fields, 0] if of_day else [0, *fields]
        hours, minutes, rest = fields
        if stamp["half"]:
            hours = hours % 12 + (12 if stamp["half"].lower() == "pm" else 0)
        return stamp["date"] or "", 3600 * hours + 60 * minutes + rest
    instant = datetime.fromisoformat(cell.replace("/", "-"))
    return None, instant.replace(tzinfo=instant.tzinfo or UTC).timestamp()


def _readings(dates: list[str]) -> list[list[float]]:
    """Seconds since 1970 for each date, in each format that fits them all."""
    readings = []
    for form in _DATE_FORMATS:
        with suppress(ValueError):
            days = (datetime.strptime(re.sub("[./ ]", "-", date), form) for date in dates)
            readings.append([day.replace(tzinfo=UTC).timestamp() for day in days])
    return readings


def _midnights(dates: list[str]) -> dict[str, float]:
    """Seconds since 1970 for each date. Empty unless every way to read them all agrees."""
    readings = _readings(dates)
    if not readings:  # One of a group's files may have been saved again by a spreadsheet.
        alone = [{each for (each,) in _readings([date])} for date in dates]
        if all(len(each) == 1 for each in alone):
            readings = [[each.pop() for each in alone]]
    if readings and all(np.array_equal(np.diff(each), np.diff(readings[0])) for each in readings):
        return dict(zip(dates, readings[0], strict=True))
    if len(dates) == 1:  # A single day may be written in any way.
        return {dates[0]: 0.0}
    return {}
