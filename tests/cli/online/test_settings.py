"""Variables, Connections and pools, and their files."""

import json
import shlex

import pytest

from tests.command import write

AWKWARD = ["1.10", '"quoted"', '{"value": 1}', '{\n  "value": 1\n}', '{"a":1}', "null", "", "한글\n\tx", "[\n  NaN\n]"]
DATABASE = {
    "conn_type": "postgres",
    "description": None,
    "host": "db.example.com",
    "login": "me",
    "password": "p@ss/wörd",
    "schema": "sales",
    "port": 5432,
    "extra": '{"sslmode": "require"}',
}
URI = "postgres://me:p%40ss%2Fw%C3%B6rd@db.example.com:5432/sales?sslmode=require"


def exported(type_in, kind, flags=""):
    return type_in(f"{kind} export - {flags}").json()


def test_a_variable_is_set_read_masked_and_deleted(type_in):
    type_in("variables set team/api_key hunter2 --description 'For the shop'")
    assert type_in("variables get team/api_key").stdout == type_in("variables -g team/api_key").stdout == "hunter2\n"
    assert "hunter2" not in type_in("variables list").stdout + type_in("variables delete team/api_key", 1).stderr
    type_in("variables delete team/api_key", answer="y\n")
    assert type_in("variables get team/api_key -d none").stdout == "none\n"
    assert "no Variable" in type_in("variables get team/api_key", 1).stderr


def test_variables_come_back_from_an_export_exactly(type_in, tmp_path):
    for number, value in enumerate(AWKWARD):
        type_in(f"variables --set v{number} {shlex.quote(value)}")
    type_in("variables set noted x --description why")
    type_in(f"variables export {tmp_path}/v.json")
    assert (tmp_path / "v.json").stat().st_mode & 0o777 == 0o600
    type_in(f"variables import {tmp_path}/v.json -n team-a")
    assert [type_in(f"variables get v{n} -n team-a").stdout[:-1] for n in range(len(AWKWARD))] == AWKWARD
    assert exported(type_in, "variables", "-n team-a")["noted"] == {"value": "x", "description": "why"}


def test_an_import_replaces_a_value_only_when_told_to(type_in, tmp_path):
    file = write(tmp_path, {"v.json": '{"old": "theirs", "new": {"n": 1}}'}) / "v.json"
    type_in("variables set old mine")
    assert "Replace the value of 1 Variable?" in type_in(f"variables import {file}", 1).stderr
    type_in(f"variables import {file} -a fail", 1)
    assert exported(type_in, "variables") == {"old": "mine"}
    type_in(f"variables import {file} -a skip")
    assert exported(type_in, "variables") == {"old": "mine", "new": {"n": 1}}
    type_in(f"variables import {file} -a overwrite")
    assert type_in("variables get old").stdout == "theirs\n"


def test_variable_files_as_people_save_them_give_the_values_as_typed(type_in, tmp_path):
    values = {"version": "1.10", "day": "2024-01-01", "도시": "서울"}
    files = {
        "bom.json": ("\ufeff" + json.dumps(values, indent=2, ensure_ascii=False)).replace("\n", "\r\n"),
        "powershell.json": json.dumps(values).encode("utf-16"),
        "mac.env": "version=1.10\rday=2024-01-01\r도시=서울\r",
        "hand.YML": "version: 1.10\r\nday: 2024-01-01\r\n도시: 서울\r\n",
        ".env": "\ufeff# mine\r\nexport version=\"1.10\"\r\n\r\nday = 2024-01-01\r\n도시='서울'",
    }
    for name in files:
        type_in(f"variables import {write(tmp_path, files) / name}")
        assert exported(type_in, "variables") == values


def test_a_connection_is_the_same_from_a_uri_json_or_flags(type_in):
    flags = shlex.join(f"--conn-{name.removeprefix('conn_')}={value}" for name, value in DATABASE.items() if value)
    type_in(f"connections add flags {flags}")
    type_in(f"connections add json --conn-json '{json.dumps(DATABASE | {'extra': {'sslmode': 'require'}})}'")
    type_in(f"connections --add --conn_id old --conn_uri {URI}")
    assert exported(type_in, "connections") == dict.fromkeys(("flags", "json", "old"), DATABASE)
    assert "already exists" in type_in(f"connections add old --conn-uri {URI}", 1).stderr
    assert "p@ss" not in type_in("connections list -o json").stdout
    assert type_in("connections get old -o json").json()[0]["get_uri"] == URI

    type_in("connections set old --conn-port 6432")
    type_in("connections delete json -y")
    assert exported(type_in, "connections") == {"flags": DATABASE, "old": DATABASE | {"port": 6432}}


@pytest.mark.parametrize("target", ["c.json", "c.yaml", "c.env", ".env --serialization-format json"])
def test_connections_come_back_from_each_format(type_in, tmp_path, target):
    type_in(f"connections add db --conn-uri {URI}")
    type_in(f"connections export {tmp_path}/{target}")
    type_in(f"connections import {tmp_path}/{target.split()[0]} -n team-a")
    assert exported(type_in, "connections", "-n team-a") == {"db": DATABASE}


def test_a_bad_connection_is_named_without_its_password_and_the_rest_are_imported(type_in, tmp_path):
    text = f"bad: postgres://me:hun/ter2@db\nkept: {URI}\npin:\n  conn_type: ftp\n  password: 0123\n  port: 21\n"
    type_in("connections add kept --conn-type fs")
    result = type_in(f"connections import {write(tmp_path, {'c.yaml': text})}/c.yaml", 1)
    assert "error: bad:" in result.stderr
    assert "hun" not in result.stderr
    assert "%23" in type_in("connections -n default add cut --conn-uri 'ftp://me:12#34@host'", 1).stderr
    found = exported(type_in, "connections")
    assert (found["pin"]["password"], found["pin"]["port"], found["kept"]["conn_type"]) == ("0123", 21, "fs")


def test_pools_are_resized_moved_and_deleted(type_in, tmp_path):
    type_in("pool -s warehouse 2 'Our database'")
    type_in("pools set warehouse 5")
    type_in(f"pools export {tmp_path}/p.json")
    type_in(f"pools import {tmp_path}/p.json -n team-a")
    (pool,) = type_in("pools get warehouse -n team-a -o json").json()
    assert (pool["slots"], pool["description"]) == (5, "Our database")
    type_in("pools delete warehouse -y")
    assert [pool["pool"] for pool in type_in("pools list -o json").json()] == ["default_pool"]
