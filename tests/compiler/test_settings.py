import json

import pytest

from dagpod.compiler.exports import read_connections, read_variables
from dagpod.compiler.problems import CompileError
from dagpod.compiler.settings import POD_KEYS, load_settings
from dagpod.model.pod import PodSettings
from tests.command import write


def test_a_file_saved_on_windows_is_read(tmp_path):
    settings = load_settings(write(tmp_path, {"dagpod.toml": "\ufeffairflow_version = 3\r\n[pod]\r\nimage = 'a'\r\n"}))
    assert (settings.airflow_version, settings.pod) == (3, {"image": "a"})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n\nairflow_verison = 2", ":3: unknown key 'airflow_verison': did you mean airflow_version?"),
        ("airflow_version = 1", ":1: airflow_version must be 2 or 3"),
        ("airflow_version = '2'", ":1: airflow_version must be a whole number"),
        ("[defaults]\ncatchup = 'False'", ":2: catchup in [defaults] must be true or false"),
        ("[defaults]\nretries = -1", ":2: retries in [defaults] cannot be negative"),
        ("[defaults]\ntime_zone = 'Paris'", ":2: 'Paris' is not a time zone"),
        ("[pod]\nnode_selector = {}", ":2: unknown key 'node_selector' in [pod]: did you mean nodeSelector?"),
        ("[pod]\nimage = 'a'\nairflow_version = 2", ":3: airflow_version belongs above the first [table]"),
        ("[pod.labels]\nsince = 2024-01-01", ":1: [pod] holds a date"),
        ("[pod]\nimage = ''", ":2: image in [pod] is empty"),
        ("pod = 1", ":1: pod must be a table"),
        ("\nimage = python:3", ":2: not valid TOML"),
    ],
)
def test_a_mistake_is_named_with_its_line(text, message, tmp_path):
    with pytest.raises(CompileError) as caught:
        load_settings(write(tmp_path, {"dagpod.toml": text}))
    assert f"dagpod.toml{message}" in str(caught.value)


def test_pod_takes_exactly_the_models_fields():
    assert POD_KEYS.keys() == PodSettings.model_json_schema()["properties"].keys()
    PodSettings.model_validate({key: kind() for key, kind in POD_KEYS.items()})


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_variables_are_text_whatever_the_export_made_of_them(encoding, tmp_path):
    exported = {"plain": "é", "number": 5, "json": {"value": 1}, "described": {"value": "x", "description": "why"}}
    write(tmp_path, {"v.json": json.dumps(exported, ensure_ascii=False).encode(encoding)})
    expected = {"plain": "é", "number": "5", "json": '{\n  "value": 1\n}', "described": "x"}
    assert read_variables(tmp_path / "v.json") == expected


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("c.json", '{"db": {"conn_type": "postgres"}, "web": "http://a?b=c"}'),
        ("c.yaml", "db:\n  conn_type: postgres\nweb: http://a?b=c\n"),
        ("c.env", '# Exported.\r\ndb={"conn_type": "postgres"}\r\n\r\nweb=http://a?b=c\r\n'),
    ],
)
def test_connections_are_read_in_each_export_format(name, text, tmp_path):
    connections = read_connections(write(tmp_path, {name: text}) / name)
    assert connections == {"db": '{"conn_type": "postgres"}', "web": "http://a?b=c"}


@pytest.mark.parametrize(
    ("name", "text"),
    [("c.json", '{"a": hunter2}'), ("c.json", '["hunter2"]'), ("c.yaml", "a: [hunter2"), ("c.env", "hunter2")],
)
def test_a_bad_export_is_named_but_never_quoted(name, text, tmp_path):
    with pytest.raises(CompileError, match=name) as caught:
        read_connections(write(tmp_path, {name: text}) / name)
    assert "hunter2" not in str(caught.value).removeprefix(str(tmp_path))


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [("c.json", "\n", "the file is empty"), ("c.yaml", "db:\n\thost: a", ":2: not valid YAML: look for a tab")],
)
def test_an_export_that_cannot_be_parsed_gets_a_cause(name, text, message, tmp_path):
    with pytest.raises(CompileError, match=message):
        read_connections(write(tmp_path, {name: text}) / name)
