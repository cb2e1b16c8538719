"""Signing in, rights, the keyboard, themes, and that what users write stays text."""

import json
import os
import re
import shlex
import subprocess
import sys

from playwright.sync_api import expect

from tests.ui.visitor import bash, empty

MARKUP = "<b id=leak>bold</b><img src=x>"


def test_a_pasted_token_signs_in_and_keeps_the_link(ui, page, served):
    served.add("theirs", empty("only"), namespace="team-a")
    page.goto(f"{served.url}/#/team-a/dags/theirs/about")
    page.get_by_label("Kubernetes token").fill("wrong")
    ui.press("Sign in")
    expect(page.get_by_role("alert")).to_contain_text("not valid")
    page.get_by_label("Kubernetes token").fill(' "Bearer team-a" ')
    ui.press("Sign in")
    expect(page.get_by_role("heading", name="theirs")).to_be_visible()

    page.goto(f"{served.url}/ui/")
    expect(page).to_have_url(re.compile("#/team-a/dags$"))
    page.goto(f"{served.url}/ui/#/team-b")
    expect(page.get_by_role("alert")).to_contain_text("may not list workflows in the namespace team-b")
    ui.press("Sign out")
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()


def test_the_link_that_dagpod_ui_prints_is_signed_in(ui, page, served):
    served.add("proxied", bash("work", "echo through the proxy"))
    command = [sys.executable, "-m", "dagpod", "ui", "proxied", "--no-browser"]
    environment = os.environ | {"DAGPOD_URL": served.url, "DAGPOD_TOKEN": "admin"}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as proxy:
        try:
            page.goto(proxy.stdout.readline().strip())
            ui.press("Trigger")
            ui.fill({"Run id": "one"})
            ui.submit("Trigger")
            ui.cell("work", "Success").click()
            expect(ui.log).to_contain_text("through the proxy")
        finally:
            proxy.terminate()


def test_a_viewer_sees_runs_but_cannot_act(ui, served):
    served.add("watched", empty("only"))
    ui.run("watched")
    ui.open("dags/watched/grid?run=one", token="viewer")
    ui.expect_state("Success")
    for name in ("Trigger", "Backfill", "Clear", "Mark"):
        expect(ui.page.get_by_role("button", name=name)).to_be_disabled()
    expect(ui.page.get_by_role("switch")).to_be_disabled()


def test_what_users_write_stays_text(ui, page, served):
    doc = f"**Strong** {MARKUP} [a](javascript:void(0)) [b](https://example.com/) ![c](https://example.com/c.png)"
    task = bash("constructor", f"echo {shlex.quote(MARKUP)}; exit 1", display_name=MARKUP, doc=doc, group="__proto__")
    texts = {"description": MARKUP, "display_name": MARKUP, "tags": [MARKUP], "doc": f"{doc}\n\n<div>{MARKUP}</div>"}
    params = {MARKUP: {"default": MARKUP, "description": MARKUP}}
    served.add("일일.보고", task, groups=[{"id": "__proto__", "label": MARKUP}], params=params, **texts)
    ui.run("일일.보고", "a+b:c", conf={MARKUP: MARKUP})
    served.http.post("/api/v2/variables", json={"key": MARKUP, "value": MARKUP}).raise_for_status()

    run = "run=a%2Bb%3Ac"
    places = {"dags": "table", "variables": "table", "audit": "table", f"dags/일일.보고/grid?{run}": ".panel pre"}
    places |= {f"dags/일일.보고/{view}": ".view" for view in ("graph", "gantt", "about")}
    tabs = {"log": ".log", "rendered": ".panel pre", "details": ".prose"}
    places |= {f"dags/일일.보고/grid?{run}&task=constructor&tab={tab}": where for tab, where in tabs.items()}
    for path, where in places.items():
        ui.open(path)
        expect(page.locator(where).filter(has_text=MARKUP).first).to_be_visible()
        assert page.locator("#leak, main img").count() == 0, path
    expect(page.locator(".prose strong")).to_have_text("Strong")
    links = [link.get_attribute("href") for link in page.locator(".prose a").all()]
    assert links == ["https://example.com/", "https://example.com/c.png"]
    ui.press("Trigger")
    expect(ui.dialog.get_by_label(MARKUP)).to_have_value(MARKUP)


def test_a_failed_task_is_found_and_cleared_by_keyboard_alone(ui, page, served):
    served.add("aaa", empty("only"))
    served.add("keyed", empty("first"), bash("second", "exit 1", "first"))
    ui.run("keyed")
    ui.open()
    expect(page.get_by_role("link", name="aaa")).to_be_visible()

    def tab_to(target):
        for _ in range(40):
            page.keyboard.press("Tab")
            if target.and_(page.locator(":focus")).count():
                return
        raise AssertionError(f"Tab never reaches {target}")

    page.keyboard.type("/key")
    expect(page.get_by_role("link", name="aaa")).to_be_hidden()
    tab_to(page.get_by_role("link", name="keyed"))
    page.keyboard.press("Enter")
    expect(ui.cell("second", "Failed")).to_be_visible()
    tab_to(ui.view.get_by_role("link", name="one: Failed").first)
    for key in ("ArrowDown", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    ui.expect_state("Failed")
    page.keyboard.press("c")
    expect(ui.dialog).to_contain_text("1 task instance will be cleared")
    page.keyboard.press("Enter")
    expect(ui.panel.get_by_label("Try")).to_have_value("2")
    page.keyboard.press("Escape")
    expect(ui.panel).to_be_hidden()
    page.keyboard.press("2")
    expect(page).to_have_url(re.compile("/keyed/graph"))


def test_each_state_has_its_own_shape_and_the_theme_is_remembered(ui, page, served):
    served.add("mixed", empty("a"), bash("b", "exit 1"), empty("c", "b"), empty("d", "a", trigger_rule="all_failed"))
    ui.run("mixed")
    page.emulate_media(color_scheme="dark")
    ui.open("dags/mixed/grid")
    expect(ui.cell("d", "Skipped")).to_be_visible()
    assert len({shape.inner_html() for shape in ui.view.locator(".body svg").all()}) == 4

    expect(page.locator("body")).to_have_css("background-color", "rgb(14, 16, 21)")
    ui.press("Light theme")
    page.reload()
    expect(page.locator("body")).to_have_css("background-color", "rgb(246, 247, 249)")


def test_the_page_says_when_the_server_is_away_and_catches_up(ui, page, served):
    served.add("before", empty("only"))
    ui.open()
    expect(page.get_by_role("link", name="before")).to_be_visible()
    page.context.set_offline(True)
    expect(page.get_by_role("alert")).to_contain_text("does not answer")
    expect(page.get_by_role("link", name="before")).to_be_visible()
    served.add("after", empty("only"))
    page.context.set_offline(False)
    expect(page.get_by_role("link", name="after")).to_be_visible()
    expect(page.get_by_role("alert")).to_be_hidden()


def test_editing_keeps_the_secrets_that_lists_hide(ui, page, served):
    ui.open("variables")
    ui.press("Add")
    ui.fill({"Key": "team/api_key", "Value": "line one\nline two"})
    ui.submit("Save")
    expect(page.get_by_role("cell", name="***")).to_be_visible()
    assert served.http.get("/api/dagpod/variables").json() == {"team/api_key": "line one\nline two"}
    served.http.put("/api/dagpod/variables/team/api_key", json={"value": "\none\r\ntwo"}).raise_for_status()
    ui.press("Edit team/api_key")
    ui.fill({"Description": "For the partner"})
    ui.submit("Save")
    expect(page.get_by_role("cell", name="For the partner")).to_be_visible()
    assert served.http.get("/api/dagpod/variables").json() == {"team/api_key": "\none\r\ntwo"}
    ui.press("Delete team/api_key")
    ui.submit("Delete")
    expect(page.get_by_text("No Variables yet")).to_be_visible()

    ui.follow("Connections")
    ui.press("Add")
    ui.fill({"Connection id": "db", "Type": "postgres", "Password": " p@ss ", "Extra": '{"token": "hidden"}'})
    ui.submit("Save")
    ui.press("Edit db")
    ui.fill({"Host": "db.example.com", "Port": "5432"})
    ui.submit("Save")
    expect(page.get_by_role("cell", name="5432")).to_be_visible()
    stored = served.http.get("/api/dagpod/connections").json()["db"]
    assert (stored["password"], json.loads(stored["extra"])) == (" p@ss ", {"token": "hidden"})

    ui.follow("Pools")
    ui.press("Add")
    ui.fill({"Name": "warehouse", "Slots": "4"})
    ui.submit("Save")
    expect(page.get_by_role("row").filter(has_text="warehouse")).to_contain_text("0 of 4")
