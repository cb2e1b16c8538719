import pytest

from dagpod.sdk.exceptions import DefinitionError
from tests.support.dag_files import HEADER, spec_of

IMPORTS = f"""{HEADER}
import pendulum
from dateutil.relativedelta import relativedelta
from zoneinfo import ZoneInfo
from airflow.datasets import Dataset, DatasetAlias
from airflow.timetables.base import Timetable
from airflow.timetables.datasets import DatasetOrTimeSchedule
from airflow.timetables.events import EventsTimetable
from airflow.timetables.trigger import CronTriggerTimetable, MultipleCronTriggerTimetable
START = datetime(2024, 1, 1)
"""


def spec(arguments, before="", **options):
    return spec_of(f'{before}\nwith DAG("d", {arguments}): EmptyOperator(task_id="t")', header=IMPORTS, **options)


def schedule(arguments, version=3, **options):
    return spec(arguments, version=version, **options).get("schedule", {})


def test_one_cron_line_has_each_version_s_meaning():
    shared = {"cron": "@daily", "startDate": "2024-01-01T00:00:00Z"}
    assert schedule('schedule="@daily", start_date=START', 3) == shared
    assert schedule('schedule="@daily", start_date=START', 2) == shared | {
        "intervals": "Elapsed",
        "catchup": True,
        "runIdFrom": "LogicalDate",
    }


def test_a_dag_that_names_no_schedule_is_daily_only_in_airflow_2():
    assert schedule("start_date=START", 2)["every"] == {"days": 1}
    assert schedule("start_date=START", 3) == {}


@pytest.mark.parametrize(
    ("before", "arguments", "version"),
    [
        ("", 'schedule_interval="@daily", start_date=START', 2),
        ("from airflow.operators.dummy import DummyOperator", 'schedule="@daily", start_date=START', 2),
        ("from airflow.sdk import Label", 'schedule="@daily", start_date=START', 3),
        ("from dagpod.sdk import DAG", 'schedule="@daily", start_date=START', 3),
        ("from airflow.providers.standard.operators.bash import BashOperator", "schedule=None", 3),
        ("from airflow.providers.standard.operators.bash import BashOperator", "schedule_interval=None", 2),
        ("", 'schedule="@daily"', 3),
        ("", "schedule=None, start_date=START", 2),
        ("", 'schedule="@once", start_date=START', 2),
    ],
)
def test_the_version_follows_from_what_only_one_accepts(before, arguments, version):
    assert spec(arguments, before)["airflowVersion"] == version


@pytest.mark.parametrize(
    "before",
    [
        "",
        "from dagpod.sdk import ContainerOperator",
        "try:\n    from airflow.sdk import DAG\nexcept ImportError:\n    from airflow import DAG",
        "from airflow.sdk import DAG\nfrom airflow.utils.dates import days_ago",
    ],
)
def test_a_time_schedule_of_doubtful_version_is_refused_with_the_line_to_add(before):
    with pytest.raises(DefinitionError, match="`airflow_version = 2`"):
        spec('schedule="@daily", start_date=START', before)


@pytest.mark.parametrize(
    ("start", "expected"),
    [
        ("days_ago(2)", {"startDaysAgo": 2}),
        ("days_ago(0, hour=3)", {"startDaysAgo": 0, "startOffsetSeconds": 10800}),
        ("days_ago(1) - timedelta(hours=1)", {"startDaysAgo": 2, "startOffsetSeconds": 82800}),
    ],
)
def test_days_ago_is_stored_as_relative(start, expected):
    made = spec(f'schedule="@daily", start_date={start}', "from airflow.utils.dates import days_ago", version=3)
    assert made["schedule"] == {"cron": "@daily", **expected}
    assert "startDate" not in made["tasks"][0]


@pytest.mark.parametrize("start", ["datetime.now()", "pendulum.today('UTC').add(days=-1)", "yesterday"])
def test_a_start_date_from_the_clock_is_marked(start):
    before = "yesterday = datetime.combine(datetime.today() - timedelta(1), datetime.min.time())"
    assert schedule(f'schedule="@daily", start_date={start}', before=before)["startMoves"]


@pytest.mark.parametrize(
    ("start", "zone", "instant"),
    [
        ("pendulum.datetime(2024, 1, 1, tz='Asia/Seoul')", "Asia/Seoul", "2023-12-31T15:00:00Z"),
        ("datetime(2024, 1, 1, tzinfo=ZoneInfo('Europe/Paris'))", "Europe/Paris", "2023-12-31T23:00:00Z"),
        ("datetime.fromisoformat('2024-01-01T00:00-03:30')", "-03:30", "2024-01-01T03:30:00Z"),
    ],
)
def test_cron_is_read_in_the_zone_of_the_start_date(start, zone, instant):
    made = schedule(f'schedule="@daily", default_args={{"start_date": {start}}}')
    assert (made["timeZone"], made["startDate"]) == (zone, instant)


def test_the_folder_s_defaults_fill_in_what_the_file_leaves_out():
    files = {"dagpod.toml": '[defaults]\ntime_zone = "Asia/Seoul"\ncatchup = false\nretries = 4'}
    made = spec('schedule_interval="@daily", start_date=START', files=files)
    assert (made["schedule"]["timeZone"], made["schedule"]["startDate"]) == ("Asia/Seoul", "2023-12-31T15:00:00Z")
    assert "catchup" not in made["schedule"]
    assert made["tasks"][0]["retries"] == 4


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("timedelta(hours=36)", {"every": {"days": 1, "seconds": 43200}}),
        ("pendulum.duration(months=1, hours=1)", {"every": {"months": 1, "seconds": 3600}}),
        ("relativedelta(years=1, weeks=1)", {"every": {"months": 12, "days": 7}}),
        (
            "CronTriggerTimetable('0 1 * * *', timezone='Asia/Seoul', interval=timedelta(1), run_immediately=True)",
            {"cron": "0 1 * * *", "timeZone": "Asia/Seoul", "lookback": {"days": 1}, "runImmediatelySeconds": 10**10},
        ),
        (
            "MultipleCronTriggerTimetable('@daily', '@hourly', timezone='utc')",
            {"cron": "@daily", "moreCrons": ["@hourly"]},
        ),
        (
            "EventsTimetable([START.replace(day=2), START])",
            {"events": ["2024-01-01T00:00:00Z", "2024-01-02T00:00:00Z"]},
        ),
        (
            "DatasetAlias('a') | DatasetAlias('b') & Dataset('S3://me:pw@c/d/')",
            {"assets": {"any": [{"name": "a"}, {"all": [{"name": "b"}, {"name": "s3://c/d", "uri": "s3://c/d"}]}]}},
        ),
        (
            "DatasetOrTimeSchedule(timetable=CronTriggerTimetable('@daily', timezone=0), datasets=[DatasetAlias('a')])",
            {"cron": "@daily", "assets": {"name": "a"}},
        ),
    ],
)
def test_each_kind_of_schedule_becomes_plain_fields(given, expected):
    assert schedule(f"schedule={given}") == expected


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ('schedule="None"', "without quotes"),
        ("schedule=timedelta(0)", "longer than zero"),
        ("schedule=timedelta(-1)", "negative"),
        ("schedule=relativedelta(months=1, day=5)", "use a cron line"),
        ("schedule=5", "not 5"),
        ("schedule=['a']", "only assets"),
        ("schedule=type('Mine', (Timetable,), {})()", "custom timetable Mine"),
        ('schedule="@continuous"', "max_active_runs=1"),
        ('schedule="@daily", catchup=True', "needs a start_date"),
        ('schedule="@daily", schedule_interval="@daily"', "only one of"),
        ('schedule="@daily", params={"p": Param("x", type="integer")}', "valid default"),
    ],
)
def test_a_schedule_that_cannot_run_is_refused(arguments, message):
    with pytest.raises(DefinitionError, match=message):
        schedule(arguments)


def test_a_clock_elsewhere_in_the_file_does_not_make_a_fixed_start_date_move():
    text = """
        today = start_date = datetime(2019, 1, 1)
        def fetch():
            start_date = datetime.now()
            return dict(start_date=start_date)
        defaults = {"start_date": max(today, start_date), "on_failure_callback": print}
        with DAG("d", schedule_interval="@daily", default_args=defaults):
            task(fetch)()
    """
    assert "startMoves" not in spec_of(text)["schedule"]


def test_a_start_date_from_the_clock_is_found_through_default_args_and_a_decorator():
    text = """
        defaults = dict(start_date=pendulum.today())
        @dag(schedule_interval="@daily", default_args=defaults)
        def pipeline():
            EmptyOperator(task_id="t")
        pipeline()
    """
    assert spec_of(text, header=IMPORTS)["schedule"]["startMoves"]
