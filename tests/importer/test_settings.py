import pytest
from cryptography.fernet import Fernet

OTHER_KEY = "A" * 43 + "="
SETTINGS = ("--only", "pools,variables,connections")


def test_pools_variables_and_connections_are_decrypted_and_never_shown(airflow):
    result = airflow.run(*SETTINGS)

    assert result.status == 0, result
    assert "s3cret" not in result.stdout + result.stderr and "w0rd" not in result.stdout + result.stderr
    variables = {"api_token": "s3cret-토큰", "empty": "", "team/settings": '{"regions": ["eu", "us"]}'}
    assert airflow.get("dagpod/variables") == variables
    assert airflow.get("v2/variables/api_token")["description"] == "For the API"
    connections = airflow.get("dagpod/connections")
    assert connections["plain"]["host"] == "example.org"
    assert {name: value for name, value in connections["warehouse"].items() if value} == {
        "conn_type": "postgres",
        "host": "db",
        "port": 5432,
        "login": "etl",
        "password": "p@ss/w0rd",
        "schema": "sales",
        "extra": '{"sslmode": "require"}',
    }
    pools = {pool["name"]: pool["slots"] for pool in airflow.get("v2/pools")["pools"]}
    assert pools == {"default_pool": 64, "unlimited": -1, "warehouse": 3}
    assert set(airflow.copy(*SETTINGS).values()) == {"unchanged"}


def test_what_has_changed_here_stays_unless_it_is_named(airflow2):
    airflow2.copy(*SETTINGS)
    for key in ("api_token", "empty"):
        airflow2.served.http.put(f"/api/dagpod/variables/{key}", json={"value": "newer"})

    report = airflow2.copy(*SETTINGS, "--overwrite", "emp*")

    assert (report["variable", "api_token"], report["variable", "empty"]) == ("kept", "updated")
    assert airflow2.get("dagpod/variables").items() >= {"api_token": "newer", "empty": ""}.items()


@pytest.mark.parametrize(
    ("key", "cause"),
    [(OTHER_KEY, "this is the wrong Fernet key"), ("", "give Airflow's Fernet key"), ("hunter2", "not a Fernet key")],
)
def test_a_wrong_or_missing_key_is_an_error_and_nothing_is_imported(airflow3, key, cause):
    result = airflow3.run(AIRFLOW__CORE__FERNET_KEY=key)
    assert result.status == 1 and cause in result.stderr and "hunter2" not in result.stderr
    assert len(airflow3.get("v2/pools")["pools"]) == 1


def test_a_value_under_an_older_key_is_refused_until_both_keys_are_given(airflow2, tmp_path):
    airflow2.change(f"UPDATE variable SET val = '{Fernet(OTHER_KEY).encrypt(b'old').decode()}' WHERE key = 'api_token'")
    result = airflow2.run(*SETTINGS)
    assert result.status == 1 and "encrypted with another Fernet key" in result.stdout
    assert list(airflow2.get("dagpod/variables")) == ["empty", "team/settings"]

    (tmp_path / "key").write_bytes(f"\ufeff{airflow2.key}, {OTHER_KEY}\r\n".encode())
    assert airflow2.run(*SETTINGS, "--fernet-key-file", tmp_path / "key", AIRFLOW__CORE__FERNET_KEY="").status == 0
    assert airflow2.get("dagpod/variables")["api_token"] == "old"


def test_one_refused_setting_stops_no_other(airflow2):
    airflow2.change("UPDATE connection SET conn_id = 'has a space' WHERE conn_id = 'plain'")
    result = airflow2.run(*SETTINGS)
    assert result.status == 1 and "a Connection's id is up to" in result.stdout
    assert list(airflow2.get("dagpod/connections")) == ["warehouse"]


def test_someone_who_may_not_read_secrets_is_told_before_anything_is_written(airflow2):
    airflow2.served.kubernetes.rules["ops"] = lambda namespace, verb, resource: resource != "secrets"
    result = airflow2.run(DAGPOD_TOKEN="ops")
    assert result.status == 1 and "may not list secrets" in result.stderr
    assert airflow2.get("dagpod/variables") == {}
