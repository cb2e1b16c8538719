import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dagpod.sdk.exceptions import AirflowException
from dagpod.sdk.runtime.connection import Connection
from dagpod.sdk.runtime.hooks import BaseHook
from dagpod.sdk.runtime.masking import redact
from dagpod.sdk.runtime.variable import Variable

WORDS = st.text("aB:/@?#%& +é", min_size=1, max_size=6)


@pytest.mark.parametrize(
    ("text", "fields"),
    [
        ("postgresql://me:p%40ss@db:5433/shop\n", {"conn_type": "postgres", "password": "p@ss", "port": 5433}),
        ("google-cloud-platform://?project=x", {"conn_type": "google_cloud_platform", "extra": {"project": "x"}}),
        ("http://https://me:word@example.com/", {"host": "https://example.com", "login": "me", "password": "word"}),
        ("http://https%3A%2F%2Fexample.com%2FPath", {"host": "https://example.com/Path"}),
        ("aws://?endpoint_url=http://minio:9000", {"host": "", "extra": {"endpoint_url": "http://minio:9000"}}),
        ("sqlite:////tmp/a.db", {"schema": "/tmp/a.db"}),
        ('{"conn_type": "http", "port": "80", "extra": "{\\"a\\": 1}"}', {"port": 80, "extra": {"a": 1}}),
    ],
)
def test_both_forms_are_read(stored, text, fields):
    stored.connections["it"] = text
    assert BaseHook.get_connection("it").to_dict().items() >= fields.items()


@settings(derandomize=True, max_examples=50, deadline=None)
@given(WORDS, WORDS, WORDS, st.dictionaries(WORDS, WORDS | st.integers(), max_size=2))
def test_a_connection_survives_both_forms(login, password, schema, extra):
    made = Connection("it", "my_db", None, "host", login, password, schema, 5, extra or None)
    for text in (made.get_uri(), made.as_json()):
        assert Connection.parse("it", text).to_dict() == made.to_dict()


def test_the_environment_comes_first(stored, monkeypatch):
    stored.connections["db"], stored.variables["colour"] = "mysql://stored", "stored"
    monkeypatch.setenv("AIRFLOW_CONN_DB", "mysql://given")
    monkeypatch.setenv("AIRFLOW_VAR_COLOUR", "given")
    assert (Connection.get("db").host, Variable.get("colour")) == ("given", "given")


def test_a_malformed_connection_is_named_and_its_password_is_not(stored):
    stored.connections["db"] = "postgres://me:top/secret@host"
    with pytest.raises(AirflowException, match=r"'db' is neither") as raised:
        Connection.get("db")
    assert "top" not in str(raised.value)
    assert raised.value.__suppress_context__


def test_reading_registers_passwords_sensitive_extras_and_sensitive_variables(stored):
    stored.connections["db"] = "postgres://ada:first@host?token=second&region=north"
    stored.variables |= {"api_key": "third", "settings": '{"password": "fourth", "size": "large"}'}
    Connection.get("db"), Variable.get("api_key"), Variable.get("settings")
    assert redact("ada first second north third fourth large") == "ada *** *** north *** *** large"


def test_variables_take_the_arguments_of_both_versions():
    assert (Variable.get("ghost", 1), Variable.get("ghost", default=2), Variable.get("ghost", None)) == (1, 2, None)
    assert Variable.setdefault("list", [1], deserialize_json=True) == Variable.get("list", deserialize_json=True)
    Variable.delete("list")
    with pytest.raises(KeyError, match="Variable list does not exist"):
        Variable.update("list", 2)
