import re

import pytest

from tests.support.specs import task

OPEN = re.compile(r"/health$|/version$")
NEEDS_ONLY_A_TOKEN = {"/api/dagpod/whoami", "/api/experimental/test"}
PARAMETERS = {"dag_id": "etl", "file_token": "etl", "run_id": "r", "task_id": "a", "execution_date": "2025-01-01"}
DATES = {"from_date": "2025-01-01T00:00:00Z", "to_date": "2025-01-02T00:00:00Z"}
# Each route that has a body takes one of these.
BODIES = [
    {"runs": [], "paused": False},
    *({"new_state": "failed"}, {"is_paused": True}, {"state": "failed"}, {"note": "n"}, {"value": "v"}, {"slots": 1}),
    *({"key": "1", "value": "v"}, {"name": "1", "slots": 1}, {"connection_id": "1"}, {"dag_id": "etl", **DATES}),
    *({"asset_id": 1}, {"dataset_uri": "u"}, {"task_id": "a", "dag_run_id": "r", "new_state": "failed"}, {}),
]


def routes(api):
    for path, operations in api.ok("GET", "/openapi.json")["paths"].items():
        if path.startswith("/api/") and not OPEN.search(path):
            url = re.sub(r"\{(\w+)\}", lambda name: PARAMETERS.get(name[1], "1"), path)
            yield from ((method.upper(), url) for method in operations)


def status(api, method, url, token):
    """With the first body that the route takes."""
    url += "?dag_id_pattern=~" * (method == "PATCH" and url.endswith("/dags"))
    for body in BODIES:
        response = api.request(method, url, json=body, headers={"Authorization": f"Bearer {token}"})
        if response.status_code not in (400, 422):
            break
    return response.status_code


@pytest.fixture
def etl(api):
    api.world.register("etl", task("a"))
    api.world.trigger("etl", run_id="r")


def test_no_route_answers_without_a_valid_token(api, etl):
    assert len(list(routes(api))) > 100
    assert {route for route in routes(api) if status(api, *route, "nonsense") != 401} == set()
    response = api.get("/api/v2/dags", headers={"Authorization": ""})
    assert (response.status_code, response.headers["www-authenticate"]) == (401, "Bearer")


def test_no_route_answers_someone_from_another_namespace(api, etl):
    assert {url for method, url in routes(api) if status(api, method, url, "team-a") != 403} == NEEDS_ONLY_A_TOKEN


def test_a_viewer_can_change_nothing_and_reads_no_secret(api, etl):
    for method, url in routes(api):
        reads = method == "GET" or url.endswith("/list")
        refused = not reads or bool(re.search("variables|connections|dagSources", url))
        assert (status(api, method, url, "viewer") == 403) == refused, (method, url)


def test_a_namespace_sees_none_of_anothers_records(api, etl):
    api.world.finish("a")
    api.ok("PUT", "/api/dagpod/variables/mine", {"value": "v"})
    api.ok("PUT", "/api/dagpod/connections/mine", {"uri": "ftp://host"})
    lists = ["dags", "dags/~/dagRuns", "dags/~/dagRuns/~/taskInstances", "variables", "connections", "eventLogs"]
    for path in lists:
        assert api.ok("GET", f"/api/v2/{path}")["total_entries"]
        assert api.ok("GET", f"/ns/team-a/api/v2/{path}")["total_entries"] == 0
    response = api.get("/ns/team-a/api/v2/dags/etl")
    assert response.json() == {"detail": "there is no DAG 'etl' in the namespace team-a"}
    assert api.get("/ns/kube-system/api/v2/dags").status_code == 403


@pytest.mark.parametrize(
    ("headers", "user"),
    [
        ({"Authorization": "bearer viewer"}, "viewer"),
        ({"Authorization": "Bearer viewer", "X-Dagpod-Token": "team-a"}, "team-a"),
        ({"Authorization": "Basic eDp5", "X-Forwarded-Access-Token": "team-b"}, "team-b"),
    ],
)
def test_the_token_comes_in_one_of_three_headers(api, headers, user):
    assert api.get("/api/dagpod/whoami", headers=headers).json()["user"] == user


@pytest.mark.parametrize(
    ("headers", "expected"),
    [
        ({"Origin": "https://elsewhere.example"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Sec-Fetch-Site": "same-site", "X-Dagpod-Csrf": "1"}, 403),
        ({"Sec-Fetch-Site": "same-origin", "Origin": "http://testserver", "X-Dagpod-Csrf": "1"}, 200),
        ({"Origin": "http://testserver", "X-Dagpod-Csrf": "1"}, 200),
    ],
)
def test_a_browser_changes_things_only_from_our_own_pages(api, etl, headers, expected):
    assert api.post("/api/dagpod/dags/etl/dagRuns/r/cancel", headers=headers).status_code == expected
    assert api.world.runs("etl")[0].state == ("failed" if expected == 200 else "running")
