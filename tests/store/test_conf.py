import pytest

from dagpod.model.errors import Refused
from dagpod.store.conf import check_conf
from dagpod.wire import limits
from tests.support.caps import capped
from tests.support.specs import spec


@capped(32)
def test_conf_is_accepted_at_its_limit_and_refused_above():
    room = limits.CONF_BYTES - len('{"k": ""}')
    check_conf(spec(), {"k": "x" * room})
    with pytest.raises(Refused, match="over the limit"):
        check_conf(spec(), {"k": "x" * (room + 1)})


@pytest.mark.parametrize(
    ("param", "conf", "message"),
    [
        ({"required": True}, {}, "param n has no default"),
        ({"default": 1, "rules": {"maximum": 8}}, {"n": 9}, "param n: 9 is greater than the maximum of 8"),
        ({"rules": {"pattern": "^a+$"}}, {"n": "b"}, "param n: 'b' does not match"),
        ({"rules": {"pattern": "^(a+)+$"}}, {"n": "a" * 60 + "!"}, "took over 2 s"),
        ({"rules": {"type": "no such type"}}, {"n": 1}, "param n: .* is not valid"),
        ({"rules": {"$ref": "http://127.0.0.1:1/schema"}}, {"n": 1}, "param n: its schema cannot be used"),
    ],
)
def test_a_conf_that_breaks_a_params_rules_is_refused_by_name(param, conf, message):
    with pytest.raises(Refused, match=message):
        check_conf(spec(params={"n": param}), conf)
