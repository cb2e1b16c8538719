import re

from dagpod.server.ui import views
from tests.support.specs import task


def test_the_page_needs_no_token_and_loads_only_its_own_files(served):
    del served.http.headers["Authorization"]
    page = served.http.get("/", follow_redirects=True)
    policy = page.headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy
    assert "unsafe" not in policy
    urls = re.findall(r'(?:href|src)="([^"]+)"', page.text)
    assert len(urls) > 10
    for url in urls:
        assert url.startswith("static/")
        assert "immutable" in served.http.get(f"/ui/{url}").raise_for_status().headers["Cache-Control"]
    assert served.http.get("/ui/static/other-release/main.js").status_code == 404


def test_every_view_needs_a_token_and_a_right_in_its_namespace(served):
    served.add("private", task("a"))
    for route in views.router.routes:
        url = f"{route.path}?dag_id=private&run_id=x&task_id=a&version=x"
        assert served.http.get(url, headers={"Authorization": ""}).status_code == 401
        assert served.http.get(url, headers={"Authorization": "Bearer team-a"}).status_code == 403


def test_a_version_is_only_shown_through_its_own_dag(served):
    private = served.add("private", task("a"))
    own = served.add("own", task("b"), namespace="team-a")

    def structure(version):
        return served.http.get("/ns/team-a/ui/api/structure", params={"dag_id": "own", "version": version})

    assert structure(own.version).json()["tasks"][0]["id"] == "b"
    assert structure(private.version).status_code == 404
