import pytest
from pydantic import ValidationError

from dagpod.model.schedule import Schedule


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"cron": "0 24 * * *"}, "not a valid cron line"),
        ({"cron": ""}, "not a valid cron line"),
        ({"cron": "0 0 30 2 *"}, "never fires"),
        ({"cron": "R 0 * * *"}, "random field"),
        ({"cron": "@daily", "moreCrons": ["daily"]}, "not a valid cron line"),
        ({"moreCrons": ["@daily"]}, "needs cron"),
        ({"cron": "@daily", "once": True}, "only one of"),
        ({"every": {}}, "at least a millisecond"),
        ({"timeZone": "Mars/Olympus"}, "no time zone"),
        ({"timeZone": "+25:00"}, "no time zone"),
    ],
)
def test_a_schedule_that_cannot_run_is_refused(fields, cause):
    with pytest.raises(ValidationError, match=cause):
        Schedule.model_validate(fields)
