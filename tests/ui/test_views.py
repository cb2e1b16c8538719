"""The Grid, Graph, Gantt and Code views, the list, and long logs."""

import re
from datetime import UTC, datetime
from pathlib import Path

from playwright.sync_api import expect

from dagpod.store import tables
from tests.ui.visitor import bash, empty

EXAMPLES = Path(__file__).parents[2] / "dags"


def test_groups_and_mapped_tasks_are_folded_in_every_view(ui, served):
    served.add(
        "shaped",
        empty("prepare.a", group="prepare"),
        empty("prepare.b", "prepare.a", group="prepare"),
        bash("each", "exit {{ ti.map_index }}", "prepare.b", expand={"count": 2}, labels={"prepare.b": "then"}),
        groups=[{"id": "prepare"}],
    )
    ui.run("shaped")
    ui.open("dags/shaped/grid")
    expect(ui.cell("prepare", "2 success")).to_be_visible()
    ui.press("prepare")
    expect(ui.cell("prepare.a", "Success")).to_be_visible()
    ui.cell("each", "1 failed, 1 success").click()
    expect(ui.panel.get_by_role("table").get_by_role("link")).to_have_text(["each [1]", "each [0]"])
    ui.follow("each [1]")
    ui.expect_state("Failed")

    ui.follow("Graph")
    expect(ui.view.locator(".box")).to_have_text([re.compile("prepare.*2 success"), re.compile("each.*1 of 2 failed")])
    ui.press("Unfold groups")
    expect(ui.view.locator(".box")).to_have_count(3)
    expect(ui.view.locator("svg text")).to_have_text("then")
    lefts = [box.bounding_box()["x"] for box in ui.view.locator(".box").all()]
    assert lefts == sorted(set(lefts))

    ui.follow("Gantt")
    ui.view.get_by_role("button", name="each").click()
    bars = ui.view.locator("[data-row]").filter(has_text="[1]").locator(".track i")
    expect(bars.last).to_have_accessible_name(re.compile(r"Work, try 1: .*, failed"))
    expect(bars.nth(-2)).to_have_accessible_name(re.compile("Pod start, try 1"))


def test_a_graph_shows_the_version_that_its_run_used(ui, served):
    served.add("changing", empty("old"))
    ui.run("changing")
    served.add("changing", empty("new"))
    ui.run("changing", "two")
    ui.open("dags/changing/graph")
    expect(ui.view.locator(".box strong")).to_have_text("new")
    ui.view.get_by_label("Run").select_option("one")
    expect(ui.view.locator(".box strong")).to_have_text("old")
    ui.follow("Grid")
    expect(ui.cell("old", "Success")).to_be_visible()
    expect(ui.cell("new", "Success", "two")).to_be_visible()


def test_a_dag_at_the_task_limit_draws_the_part_in_sight(ui, served):
    served.add("huge", empty("t0"), *(empty(f"t{n}", f"t{n // 2}") for n in range(1, 5000)))
    ui.run("huge")
    ui.open("dags/huge/grid?run=one&task=t4999")
    expect(ui.cell("t4999", "Success")).to_be_in_viewport()
    assert ui.view.locator("[data-row]").count() < 100
    ui.follow("Graph")
    expect(ui.view.locator(".box[aria-current]")).to_be_in_viewport()
    expect(ui.view).to_contain_text("4,600 more tasks")


def test_the_list_is_searched_and_shows_import_errors_and_code(ui, served):
    served.apply(EXAMPLES / "hello.py")
    served.add("other", empty("only"), description="The Ledger")
    with served.database.begin() as connection:
        error = {"filename": "bad.py", "stacktrace": "NameError: x", "timestamp": datetime.now(UTC)}
        connection.execute(tables.import_error.insert().values(namespace="default", source="git", **error))
    ui.open()
    ui.page.get_by_text("1 file could not be imported").click()
    expect(ui.page.get_by_text("NameError: x")).to_be_visible()
    names = ui.page.locator("td a[data-cell]")
    ui.page.get_by_label("Search DAGs").fill("ledger")
    expect(names).to_have_text(["other"])
    ui.page.get_by_label("Search DAGs").fill("")
    ui.page.get_by_label("Tag", exact=True).select_option("example")
    expect(names).to_have_text(["hello"])
    ui.follow("hello")
    ui.follow("Code")
    lines = ui.page.get_by_role("region", name="Code").locator("div")
    expect(lines.first).to_be_visible()
    assert lines.all_text_contents() == (EXAMPLES / "hello.py").read_text().splitlines()


def test_a_long_log_opens_at_its_end_and_is_read_in_whole_lines(ui, served):
    served.add("wordy", bash("talk", "seq -f '줄 %g 끝' 40000; printf '\\033[31mred\\033[0m 10%%\\r\\033[32mgreen\\n'"))
    ui.run("wordy")
    ui.open("dags/wordy/grid?run=one&task=talk")

    def numbers():
        lines = [line for line in ui.log.inner_text().splitlines() if re.search("끝|줄", line) and "seq" not in line]
        return [int(re.fullmatch(r"줄 (\d+) 끝", line)[1]) for line in lines]

    expect(ui.log.locator(".green")).to_be_in_viewport()
    first = numbers()[0]
    assert first > 30_000
    ui.log.get_by_role("button", name="before this").click()
    expect(ui.log).to_contain_text(f"줄 {first - 1} 끝")
    assert numbers() == list(range(numbers()[0], 40_001))

    ui.press("Go to the start")
    expect(ui.log).to_contain_text("줄 1 끝")
    last = numbers()[-1]
    ui.log.get_by_role("button", name="after this").click()
    expect(ui.log).to_contain_text(f"줄 {last + 1} 끝")
    assert numbers() == list(range(1, numbers()[-1] + 1))

    with ui.page.expect_download() as download:
        ui.press("Download the log")
    whole = served.http.get("/api/dagpod/dags/wordy/dagRuns/one/taskInstances/talk/log").content
    assert download.value.path().read_bytes() == whole


def test_the_pod_tab_shows_the_pod_and_its_events(ui, served):
    served.add("podded", bash("work", "true"))
    ui.run("podded")
    name = served.http.get("/api/dagpod/dags/podded/dagRuns/one/taskInstances/work/pod").json()["name"]
    ui.open("dags/podded/grid?run=one&task=work&tab=pod")
    expect(ui.panel).to_contain_text("The Pod is gone")

    container = {"name": "task", "image": "example.com/bash:1", "resources": {"limits": {"memory": "64Mi"}}}
    ended = {"name": "task", "state": {"terminated": {"reason": "OOMKilled", "exitCode": 137}}}
    served.kubernetes.pods["default", name] = {
        "spec": {"nodeName": "node-7", "containers": [container]},
        "status": {"phase": "Failed", "containerStatuses": [ended]},
    }
    event = {"type": "Warning", "reason": "FailedMount", "message": "no such volume", "count": 3}
    served.kubernetes.events["default", name] = [event | {"lastTimestamp": "2025-03-10T06:30:00Z"}]
    ui.page.reload()
    for text in (name, "node-7", "memory 64Mi", "OOMKilled", "no such volume (3 times)"):
        expect(ui.panel).to_contain_text(text)
