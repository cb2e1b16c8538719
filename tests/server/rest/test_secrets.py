"""Variables and Connections."""

import json

import pytest

EXTRA = {"region": "eu", "keys": [{"api_key": "hunter3"}]}
DB = {"connection_id": "db", "conn_type": "postgres", "password": "hunter2", "extra": json.dumps(EXTRA)}


def test_only_the_export_shows_a_connections_secrets(api):
    made = api.ok("POST", "/api/v2/connections", DB)
    paths = ["v2/connections", "v2/connections/db", "v1/connections", "v1/connections/db", "v2/eventLogs"]
    refused = api.post("/api/v2/connections", json=DB | {"connection_id": None}).text
    assert "hunter" not in str([made, refused, *(api.ok("GET", f"/api/{path}") for path in paths)])
    assert json.loads(made["extra"]) == {"region": "eu", "keys": [{"api_key": "***"}]}
    assert api.ok("GET", "/api/dagpod/connections")["db"]["password"] == "hunter2"


def test_saving_a_masked_connection_keeps_its_secrets(api):
    shown = api.ok("POST", "/api/v2/connections", DB)
    api.ok("PATCH", "/api/v2/connections/db", shown | {"extra": shown["extra"].replace("eu", "us")})
    stored = api.ok("GET", "/api/dagpod/connections", connection_id="db")["db"]
    assert (stored["password"], json.loads(stored["extra"])) == ("hunter2", EXTRA | {"region": "us"})


def test_a_connection_is_put_as_a_uri_or_as_airflow_exports_it(api):
    api.ok("PUT", "/api/dagpod/connections/a", {"uri": "postgresql://me:p%40ss@db:5432/sales?sslmode=require"})
    exported = api.ok("GET", "/api/dagpod/connections")["a"]
    assert [exported[name] for name in ("conn_type", "password", "port", "schema")] == [
        "postgres",
        "p@ss",
        5432,
        "sales",
    ]
    api.ok("PUT", "/api/dagpod/connections/b", exported | {"extra": json.loads(exported["extra"])})
    assert api.ok("GET", "/api/dagpod/connections")["b"] == exported
    response = api.put("/api/dagpod/connections/c", json={"uri": "ftp://me:hunter2/x@host"})
    assert (response.status_code, "hunter2" in response.text) == (400, False)


def test_a_broken_secret_hides_no_other_connection(api):
    api.kubernetes.secrets["default", "connection", "broken"] = "hunter2"
    api.ok("POST", "/api/v2/connections", DB)
    broken, _ = api.ok("GET", "/api/v2/connections")["connections"]
    assert "neither Airflow's JSON form nor a URI" in broken["description"]
    api.ok("DELETE", "/api/v2/connections/broken")


@pytest.mark.parametrize(
    ("key", "value", "shown"),
    [
        ("plain", '{"a":1}', '{"a":1}'),
        ("API_KEY", "hunter2", "***"),
        ("settings", '{"a": 1, "password": "hunter2"}', '{"a": 1, "password": "***"}'),
    ],
)
def test_a_variable_is_masked_by_name_and_survives_being_saved_so(api, key, value, shown):
    api.ok("PUT", f"/api/dagpod/variables/{key}", {"value": value})
    assert api.ok("GET", f"/api/v2/variables/{key}")["value"] == shown
    api.ok("PATCH", f"/api/v2/variables/{key}", {"key": key, "value": shown, "description": "new"})
    assert api.ok("GET", "/api/dagpod/variables") == {key: value}


def test_a_variable_from_a_secret_is_read_only_and_needs_the_right_to_secrets(api):
    api.kubernetes.secrets["default", "variable", "region"] = "hunter2"
    assert api.ok("GET", "/api/v2/variables/region")["value"] == "hunter2"
    assert api.put("/api/dagpod/variables/region", json={"value": "x"}).status_code == 409
    assert api.delete("/api/v2/variables/region").status_code == 409
    api.kubernetes.rules["admin"] = lambda namespace, verb, resource: resource != "secrets"
    assert api.get("/api/v2/variables/region").status_code == 403
    assert api.ok("GET", "/api/v2/variables")["variables"][0]["value"] == "***"
    assert api.ok("GET", "/api/dagpod/variables") == {}


def test_the_right_to_create_is_not_the_right_to_replace(api):
    api.kubernetes.rules["admin"] = lambda namespace, verb, resource: verb == "create"
    for path, body in (
        ("variables/a", {"value": "v"}),
        ("connections/a", {"uri": "ftp://h"}),
        ("pools/a", {"slots": 1}),
    ):
        assert [api.put(f"/api/dagpod/{path}", json=body).status_code for _ in range(2)] == [200, 403]
