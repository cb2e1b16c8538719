"""What someone on call does: find what failed, read why, and run it again."""

import re

from playwright.sync_api import expect

from tests.support.served import wait_until
from tests.ui.visitor import bash, empty


def waits_for(path):
    return f"echo waiting; until [ -e {path} ]; do sleep 0.1; done; echo released on {{{{ ds }}}}"


def test_trigger_a_run_follow_its_log_and_watch_it_finish(ui, served, tmp_path):
    served.add("nightly", bash("work", waits_for(tmp_path / "go")), empty("done", "work"))
    ui.open()
    ui.press("Trigger nightly")
    ui.fill({"Run id": "one", "Logical date": "2025-03-10T06:30"})
    ui.submit("Trigger")

    ui.cell("work", "Running").click()
    expect(ui.log).to_contain_text("waiting")
    expect(ui.cell("done", "Not started")).to_be_visible()
    (tmp_path / "go").touch()
    expect(ui.log).to_contain_text("released on 2025-03-10")
    expect(ui.cell("done", "Success")).to_be_visible()
    ui.expect_state("Success")

    ui.follow("Rendered")
    expect(ui.panel).to_contain_text("echo released on 2025-03-10")
    ui.follow("XComs")
    expect(ui.panel.locator("pre")).to_have_text("released on 2025-03-10")


def test_find_a_failure_read_why_and_clear_it(ui, served, tmp_path):
    command = f"[ -e {tmp_path}/fixed ] || {{ echo the table is locked; exit 3; }}; echo loaded"
    served.add("broken", empty("first"), bash("load", command, "first"), empty("report", "load"))
    served.add("fine", empty("only"))
    ui.run("broken")
    ui.open()
    ui.follow("Failed 1")
    expect(ui.page.get_by_role("link", name="fine")).to_be_hidden()
    ui.follow("Failed")
    ui.follow("Open the task")
    expect(ui.panel.locator(".notice")).to_contain_text(re.compile(r"load.*\b3\b"))
    expect(ui.log).to_contain_text("the table is locked")

    (tmp_path / "fixed").touch()
    ui.press("Clear")
    expect(ui.dialog.get_by_role("cell")).to_have_text(["load", "Failed", "report", "Upstream failed"])
    assert ui.api("dags/broken/dagRuns/one")["state"] == "failed"
    ui.submit("Clear")
    expect(ui.log).to_contain_text("loaded\n")
    expect(ui.cell("report", "Success")).to_be_visible()

    ui.panel.get_by_label("Try").select_option("1")
    expect(ui.log).to_contain_text("the table is locked")
    ui.page.reload()
    expect(ui.panel.get_by_label("Try")).to_have_value("1")
    ui.follow("Audit", ui.page.get_by_role("navigation", name="Views"))
    expect(ui.view.get_by_role("row").nth(1)).to_contain_text(re.compile("admin.*Clear.*broken / one / load"))


def test_cancel_a_run_then_mark_its_task_and_clear_the_run(ui, served):
    served.add("slow", bash("work", "sleep 600"), empty("done", "work"))
    ui.run("slow", until=["running"])
    ui.open("dags/slow/grid?run=one")
    expect(ui.cell("work", "Running")).to_be_visible()
    ui.press("Cancel")
    ui.submit("Cancel the run")
    ui.expect_state("Failed")

    ui.cell("work", "Failed").click()
    expect(ui.panel.get_by_role("heading", name="work")).to_be_visible()
    ui.press("Mark")
    expect(ui.dialog).to_contain_text("1 task instance will be marked")
    ui.submit("Mark success")
    ui.expect_state("Success")

    ui.follow("one", ui.panel)
    ui.expect_state("Success")
    expect(ui.panel).to_contain_text("Logical date")
    ui.press("Clear")
    expect(ui.dialog).to_contain_text("2 task instances will be cleared")
    ui.submit("Clear")
    expect(ui.cell("work", "Running")).to_be_visible()


def test_pause_a_dag_and_release_a_held_one_without_its_backlog(ui, served):
    served.add("plain", empty("only"))
    schedule = {"cron": "@yearly", "catchup": True, "start_date": "2020-01-01T00:00:00Z"}
    served.add("held", empty("only"), schedule=schedule)
    ui.open()
    switch = ui.page.get_by_role("switch", name="Schedule of plain")
    switch.click()
    expect(switch).not_to_be_checked()
    assert ui.api("dags/plain")["is_paused"]
    switch.click()
    expect(switch).to_be_checked()
    assert not ui.api("dags/plain")["is_paused"]

    ui.page.get_by_role("switch", name="Schedule of held").click()
    ui.submit("Unpause")
    expect(ui.page.get_by_role("switch", name="Schedule of held")).to_be_checked()
    expect(ui.page.get_by_role("row").filter(has_text="held")).to_contain_text(re.compile(r"in \d+ "))
    assert ui.api("dags/held/dagRuns")["total_entries"] == 0


def test_the_trigger_form_gives_each_param_its_type(ui, served):
    params = {
        "name": {"required": True, "rules": {"type": "string", "pattern": "^[a-z]+$"}},
        "size": {"default": 5, "rules": {"type": "integer", "title": "Batch size"}},
        "share": {"default": 1.5},
        "big": {"default": 2**63 + 1},
        "mode": {"default": "b", "rules": {"enum": ["a", "b", 3]}},
        "kept": {"default": "y", "rules": {"enum": ["x", "y"]}},
        "full": {"default": False},
        "note": {"default": "x", "rules": {"type": ["null", "string"]}},
        "digits": {"default": "1"},
        "items": {"default": [1]},
        "known_only_to_the_file": {"rules": {"anyOf": [{"type": "string"}, {"type": "null"}]}},
        "replaced": {"rules": {"anyOf": [{"type": "integer"}, {"type": "null"}]}},
    }
    served.add("formed", empty("only"), params=params)
    ui.open("dags/formed/grid")
    ui.press("Trigger")
    ui.fill({"name": "No Good", "Batch size": "007", "share": ".5", "note": "", "digits": "007", "items": "[1,"})
    ui.dialog.get_by_label("mode").select_option(label="3")
    ui.dialog.get_by_label("full").select_option(label="true")
    ui.press("Trigger", ui.dialog)
    expect(ui.dialog.get_by_role("alert")).to_contain_text(re.compile("items is not valid JSON", re.I))
    ui.fill({"items": '["a", 9007199254740993]'})
    ui.press("Trigger", ui.dialog)
    expect(ui.dialog.get_by_role("alert")).to_contain_text("No Good")
    ui.fill({"name": "good", "replaced": "2"})
    ui.submit("Trigger")

    assert ui.api("dags/formed/dagRuns")["dag_runs"][0]["conf"] == {
        "name": "good",
        "size": 7,
        "share": 0.5,
        "big": 2**63 + 1,
        "mode": 3,
        "kept": "y",
        "full": True,
        "note": None,
        "digits": "007",
        "items": ["a", 2**53 + 1],
        "replaced": 2,
    }
    expect(ui.panel).to_contain_text("9007199254740993")


def test_a_backfill_takes_whole_days_in_the_chosen_time_zone(ui, served):
    served.add("daily", empty("only"), schedule={"cron": "0 20 * * *", "start_date": "2099-01-01T00:00:00Z"})
    ui.open("dags/daily/grid")
    ui.press("UTC")
    ui.press("Backfill")
    ui.fill({"First day": "2025-03-01", "Last day": "2025-03-03"})
    expect(ui.dialog.get_by_role("cell")).to_have_text([f"2025-03-0{day} 05:00:00" for day in (1, 2, 3)])
    ui.submit("Start")
    expect(ui.view).to_contain_text("3 success")
    runs = wait_until(lambda: ui.api("dags/daily/dagRuns?order_by=logical_date")["dag_runs"])
    assert [run["logical_date"][:13] for run in runs] == ["2025-02-28T20", "2025-03-01T20", "2025-03-02T20"]
