import dataclasses
import json
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import attrs
import pendulum
import pydantic
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dagpod.sdk.assets import Asset, Dataset
from dagpod.sdk.runtime import serde
from dagpod.wire import limits


@dataclasses.dataclass
class Crate:
    content: object


@attrs.define
class Pallet:
    _weight: int


class Order(pydantic.BaseModel):
    due: datetime


KEYS = st.text(max_size=3) | st.sampled_from([serde.TAG, "value", "zone"])
PLAIN = (
    st.none() | st.booleans() | st.integers() | st.text(st.characters(codec="utf-8") | st.just("\ud800"), max_size=5)
)
ZONES = st.sampled_from([None, UTC, ZoneInfo("Europe/Berlin")])
HASHABLE = st.one_of(
    PLAIN,
    st.floats(allow_nan=False),
    st.decimals(allow_nan=False),
    st.datetimes(datetime(1970, 1, 1), datetime(2100, 1, 1), timezones=ZONES, allow_imaginary=False),
    *(st.dates(), st.times(), st.timedeltas(), st.uuids()),
)
VALUES = st.recursive(
    HASHABLE | st.sets(HASHABLE, max_size=3) | st.frozensets(HASHABLE, max_size=3),
    lambda inner: st.lists(inner) | st.lists(inner).map(tuple) | st.dictionaries(KEYS, inner) | inner.map(Crate),
    max_leaves=8,
)
JSON = st.recursive(PLAIN, lambda inner: st.lists(inner) | st.dictionaries(st.text(max_size=3), inner), max_leaves=8)


def stored(value, version=3):
    return json.loads(serde.dumps(value, version).encode(), parse_constant=pytest.fail)


def trip(value, version=3):
    return serde.decode(stored(value, version))


@settings(derandomize=True, max_examples=200, deadline=None)
@given(VALUES)
def test_a_value_comes_back_equal_and_of_its_type(value):
    assert (back := trip(value)) == value
    assert type(back) is type(value)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(JSON, st.sampled_from([2, 3]))
def test_plain_json_is_stored_as_it_is(value, version):
    assert stored(value, version) == value


@pytest.mark.parametrize(
    "value",
    [
        pendulum.datetime(2024, 10, 27, 2, 30, tz="Europe/Berlin", fold=1),
        pendulum.datetime(2024, 1, 1),
        pendulum.naive(2024, 1, 1),
        pendulum.date(2024, 1, 1),
        Pallet(3),
        Order(due=datetime(2024, 1, 1)),
    ],
    ids=repr,
)
def test_objects_of_libraries_come_back(value):
    assert (type(trip(value)), str(trip(value))) == (type(value), str(value))


def test_a_pendulum_duration_keeps_its_length():
    assert trip(pendulum.duration(weeks=-2, hours=3)) == timedelta(weeks=-2, hours=3)


def test_airflow_2_keeps_only_a_tuple_at_the_top():
    assert trip((1, {"a": (2,)}), 2) == (1, {"a": (2,)})
    assert trip([{"a": (2,)}], 2) == [{"a": [2]}]


def test_an_unknown_object_is_refused_by_name():
    with pytest.raises(TypeError, match="a bytes cannot be an XCom"):
        serde.dumps({"data": b"raw"})


def test_a_class_that_declares_no_data_is_never_built():
    with pytest.raises(TypeError, match="subprocess:Popen"):
        serde.decode({serde.TAG: "object", "type": "subprocess:Popen", "value": {"args": "true"}})


def test_a_value_may_fill_the_limit_but_not_pass_it():
    assert len(serde.dumps("x" * (limits.XCOM_BYTES - 2))) == limits.XCOM_BYTES
    with pytest.raises(ValueError, match="over the limit of 64 MiB"):
        serde.dumps("x" * (limits.XCOM_BYTES - 1))


@pytest.mark.parametrize("asset", [Asset("raw", "s3://lake/raw", extra={"a": 1}), Dataset("s3://lake/raw/")])
def test_an_asset_can_be_returned(asset):
    back = trip(asset)
    assert (type(back), back, back.extra) == (type(asset), asset, asset.extra)
