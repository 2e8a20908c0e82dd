"""The calendar against Python's own, from 1900 to 2100 and in zones with odd rules."""

import calendar
from collections import Counter
from datetime import UTC, date, datetime, timedelta
from random import Random
from zoneinfo import ZoneInfo, reset_tzpath

import pytest
from command import cells_of, run_weir

STREAM = "CREATE STREAM s (ts TIMESTAMP(3), k INT, WATERMARK FOR ts AS ts) WITH ('path' = 's.csv');"
# Half and quarter hours, a summer time of half an hour, clocks that go back over midnight, a day that was skipped, and
# a summer time that stops for Ramadan.
ZONES = ["America/New_York", "Asia/Kathmandu", "Australia/Lord_Howe", "America/St_Johns", "America/Havana"]
ZONES += ["America/Sao_Paulo", "Pacific/Apia", "Africa/Casablanca"]
EPOCH = datetime(1970, 1, 1)
# The package tzdata has the rules of the same date as Weir's, and the host may not.
reset_tzpath([])


def run(folder, sql, lines, backend="sim"):
    (folder / "s.csv").write_text("\n".join(lines) + "\n")
    return run_weir(folder, sql, backend)


def rows(folder, query, times, backend):
    return cells_of(run(folder, STREAM + query, ["ts,k", *(f"{text(t)},{t.second % 2}" for t in times)], backend))


def text(value):
    return value.isoformat(" ", "milliseconds") if isinstance(value, datetime) else str(value)


def wall(time, zone):
    return time.replace(tzinfo=UTC).astimezone(ZoneInfo(zone)).replace(tzinfo=None)


def midnight(time):
    return datetime(time.year, time.month, time.day)


def add_months(time, count):
    year, month = divmod(time.year * 12 + time.month - 1 + count, 12)
    return time.replace(year, month + 1, min(time.day, calendar.monthrange(year, month + 1)[1]))


def months_start(time, length, origin=0):
    return add_months(datetime(time.year, time.month, 1), -((time.year * 12 + time.month - 1 - origin) % length))


def spread(seed, count):
    """Half of them lie within a day of the start of a month."""
    rng, day = Random(seed), 86_400_000
    starts = [datetime(rng.randint(1900, 2099), rng.choice([1, 3, rng.randint(1, 12)]), 1) for _ in range(count)]
    return sorted(t + timedelta(milliseconds=rng.randint(-day, rng.choice([day, 31 * day]))) for t in starts)


def changes(zone, years):
    """The first whole hour after each change of the clocks."""
    days = (datetime(year, 1, 1) + timedelta(day) for year in years for day in range(366))
    for day in days:
        if wall(day + timedelta(1), zone) - wall(day, zone) != timedelta(1):
            hours = (day + timedelta(hours=hour) for hour in range(25))
            yield next(hour for hour in hours if wall(hour, zone) - hour != wall(day, zone) - day)


FUNCTIONS = {
    "EXTRACT(YEAR FROM ts)": lambda t: t.year,
    "EXTRACT(QUARTER FROM ts)": lambda t: (t.month + 2) // 3,
    "EXTRACT(MONTH FROM ts)": lambda t: t.month,
    "EXTRACT(WEEK FROM ts)": lambda t: t.isocalendar().week,
    "EXTRACT(DAY FROM CAST(ts AS DATE))": lambda t: t.day,
    "EXTRACT(DOW FROM ts)": lambda t: t.isoweekday() % 7,
    "EXTRACT(ISODOW FROM ts)": lambda t: t.isoweekday(),
    "EXTRACT(DOY FROM ts)": lambda t: t.timetuple().tm_yday,
    "EXTRACT(EPOCH FROM ts)": lambda t: f"{(t - EPOCH).total_seconds():.3f}",
    "DATE_TRUNC('week', ts)": lambda t: midnight(t) - timedelta(t.weekday()),
    "DATE_TRUNC('month', ts)": lambda t: months_start(t, 1),
    "DATE_TRUNC('quarter', ts)": lambda t: months_start(t, 3),
    "DATE_TRUNC('year', ts::DATE)": lambda t: date(t.year, 1, 1),
    "time_bucket(INTERVAL '5' MONTH, ts)": lambda t: months_start(t, 5, 2000 * 12),
    "time_bucket(INTERVAL '11' HOUR, ts)": lambda t: t - (t - datetime(2000, 1, 3)) % timedelta(hours=11),
    "ts + INTERVAL '13' MONTH": lambda t: add_months(t, 13),
    "TIMESTAMPADD(YEAR, -1, ts)": lambda t: add_months(t, -12),
    "CAST(ts AS TIME(3))": lambda t: t.time().isoformat("milliseconds"),
    "CAST(ts AS TIME(3)) - INTERVAL '7' HOUR": lambda t: (t - timedelta(hours=7)).time().isoformat("milliseconds"),
    "CAST(ts AS DATE) + CAST(ts AS TIME(3))": lambda t: t,
    "EXTRACT(MINUTE FROM ts::TIME)": lambda t: t.minute,
}


@pytest.mark.parametrize(("backend", "count"), [("reference", 20_000), ("sim", 300)])
def test_functions(backend, count, tmp_path):
    times = spread(1, count)
    columns = ", ".join(f"{sql} AS c{index}" for index, sql in enumerate(FUNCTIONS))
    for time, row in zip(times, rows(tmp_path, f"SELECT {columns} FROM s", times, backend), strict=True):
        assert dict(zip(FUNCTIONS, row, strict=True)) == {sql: text(f(time)) for sql, f in FUNCTIONS.items()}, time


@pytest.mark.parametrize("zone", ZONES)
def test_wall_clocks(zone, tmp_path):
    steps = [timedelta(minutes=-15 * n, milliseconds=-less) for n in range(5) for less in (0, 1)]
    times = sorted(spread(2, 500) + [hour + step for hour in changes(zone, range(1900, 2101, 3)) for step in steps])
    found = rows(tmp_path, f"SELECT ts AT TIME ZONE '{zone}' FROM s", times, "sim")
    assert found == [[text(wall(time, zone))] for time in times]


def check_periods(folder, key, start, times, backends=("reference", "sim")):
    """Each period comes out once, in order, with all its rows, and LAG finds the one before."""
    query = f"SELECT {key} AS p, k, COUNT(*), LAG(COUNT(*)) OVER (PARTITION BY k ORDER BY p) FROM s GROUP BY p, k"
    counts, latest, wanted = Counter((start(time), time.second % 2) for time in times), {}, []
    for (period, k), count in sorted(counts.items()):
        wanted.append([text(period), str(k), str(count), latest.get(k, "")])
        latest[k] = str(count)
    for backend in backends:
        found = rows(folder, query, times, backend)
        assert sorted(found) == wanted and [row[0] for row in found] == [row[0] for row in wanted], (key, backend)


PERIODS = {
    **{sql: f for sql, f in FUNCTIONS.items() if sql.startswith(("DATE_TRUNC", "time_bucket")) and "::" not in sql},
    "CAST(ts AS DATE)": lambda t: t.date(),
    "FLOOR(ts TO HOUR)": lambda t: t.replace(minute=0, second=0, microsecond=0),
    "DATE_TRUNC('day', ts - INTERVAL '17' HOUR)": lambda t: midnight(t - timedelta(hours=17)),
    "DATE_TRUNC('month', ts + INTERVAL '90' MINUTE)": lambda t: months_start(t + timedelta(minutes=90), 1),
    "DATE_TRUNC('year', ts)": lambda t: datetime(t.year, 1, 1),
}


@pytest.mark.parametrize("key", PERIODS)
def test_grouping_by_a_period(key, tmp_path):
    times = [time for time in spread(3, 8000) if 1967 <= time.year <= 1972]
    check_periods(tmp_path, key, PERIODS[key], times)


@pytest.mark.parametrize("zone", ZONES)
def test_grouping_by_a_period_in_a_zone(zone, tmp_path):
    steps = [timedelta(hours=hours, seconds=-30 - hours % 2) for hours in range(-30, 31, 3)]
    steps += [timedelta(minutes=minutes, seconds=-30) for minutes in range(-119, 120, 10)]
    times = sorted(hour + step for hour in changes(zone, [1919, 1985, 2006, 2011]) for step in steps)
    clock = f"ts AT TIME ZONE '{zone}'"
    check_periods(tmp_path, f"CAST({clock} AS DATE)", lambda t: wall(t, zone).date(), times)
    for key, start in [
        (f"DATE_TRUNC('month', {clock})", lambda t: months_start(wall(t, zone), 1)),
        (
            f"DATE_TRUNC('day', {clock} - INTERVAL '150' MINUTE)",
            lambda t: midnight(wall(t, zone) - timedelta(hours=2.5)),
        ),
    ]:
        check_periods(tmp_path, key, start, times, ["reference"])


def test_tumbling_months(tmp_path):
    times = [time for time in spread(4, 8000) if 1999 <= time.year <= 2001]
    table = "TABLE(TUMBLE(TABLE s, DESCRIPTOR(ts), INTERVAL '1' QUARTER, INTERVAL '1' MONTH))"
    bounds = "window_start, window_end, window_time"
    starts = [months_start(time, 3, 1) for time in times]
    cells = [(text(t), text(add_months(t, 3)), text(add_months(t, 3) - timedelta(milliseconds=1))) for t in starts]
    assert rows(tmp_path, f"SELECT {bounds} FROM {table}", times, "sim") == [list(row) for row in cells]
    found = rows(tmp_path, f"SELECT {bounds}, COUNT(*) FROM {table} GROUP BY {bounds}", times, "sim")
    assert found == [[*row, str(count)] for row, count in Counter(cells).items()]


def test_a_stream_in_a_zone(tmp_path):
    sql = STREAM.replace("WITH (", "WITH ('time-zone' = 'Europe/Berlin', ") + "SELECT ts FROM s"
    times = [datetime(2023, 10, 28, 22) + timedelta(minutes=20 * n) for n in range(18)]
    lines = [f"{wall(time, 'Europe/Berlin')},0" for time in times] + ["2023-10-29 09:00:00Z,0"]
    assert run(tmp_path, sql, ["ts,k", *lines]).stdout.split("\n")[1:] == [
        *map(text, times),
        "2023-10-29 09:00:00.000",
        "",
    ]
    skipped = run(tmp_path, sql, ["ts,k", "2024-03-31 01:59:59,0", "2024-03-31 02:00:00,0"])
    assert skipped.returncode == 1 and "line 3" in skipped.stderr and "does not exist" in skipped.stderr
    past = run(tmp_path, STREAM + "SELECT ts AT TIME ZONE 'Europe/Berlin' FROM s", ["ts,k", "2101-01-01,0"])
    assert past.returncode == 1 and "line 2" in past.stderr and "range" in past.stderr
