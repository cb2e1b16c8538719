"""What tests do again and again in the browser."""

from urllib.parse import quote

from playwright.sync_api import expect

from tests.support.served import wait_until


def bash(task_id, command, *after, **fields):
    return {"id": task_id, "after": list(after), "bash": {"command": command}, **fields}


def empty(task_id, *after, **fields):
    return {"id": task_id, "after": list(after), "kind": "empty", **fields}


class Visitor:
    def __init__(self, page, served):
        self.page, self.served = page, served
        self.panel = page.get_by_role("complementary", name="Details")
        self.view = page.get_by_role("region", name="View", exact=True)
        self.dialog = page.get_by_role("dialog")
        self.log = page.get_by_role("log")

    def open(self, path="dags", token="admin"):
        """As behind a proxy that adds the token."""
        self.page.set_extra_http_headers({"Authorization": f"Bearer {token}"})
        self.page.goto(f"{self.served.url}/ui/#/default/{path}")

    def press(self, name, within=None):
        (within or self.page).get_by_role("button", name=name, exact=True).click()

    def follow(self, name, within=None):
        (within or self.page).get_by_role("link", name=name, exact=True).click()

    def fill(self, values):
        for label, value in values.items():
            self.dialog.get_by_label(label, exact=True).fill(value)

    def submit(self, name):
        self.press(name, self.dialog)
        expect(self.dialog).to_be_hidden()

    def cell(self, task_id, state, run_id="one"):
        return self.view.get_by_role("link", name=f"{task_id} in {run_id}: {state}", exact=True)

    def expect_state(self, state):
        expect(self.panel.locator("header .badge")).to_have_text(state)

    def api(self, path):
        return self.served.http.get(f"/api/v2/{path}").raise_for_status().json()

    def run(self, dag_id, run_id="one", *, until=("success", "failed"), **body):
        """Triggers a run without the browser, and waits."""
        path = f"dags/{quote(dag_id)}/dagRuns"
        body = {"dag_run_id": run_id, "logical_date": None, **body}
        self.served.http.post(f"/api/v2/{path}", json=body).raise_for_status()
        wait_until(lambda: self.api(f"{path}/{run_id}")["state"] in until)
