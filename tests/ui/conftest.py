"""A real browser on the real server. Any script error or breach of the CSP fails the test."""

import pytest
from playwright.sync_api import expect

from tests.support.chromium import chromium
from tests.ui.visitor import Visitor

PATIENCE = 60_000


# Playwright runs an event loop in this thread, which must be gone before other tests start their own.
@pytest.fixture(scope="module")
def tab():
    """Tests share it to save time. Each has a server on a port of its own, and so an origin with its own storage."""
    expect.set_options(timeout=PATIENCE)
    options = {"timezone_id": "Asia/Seoul", "reduced_motion": "reduce", "viewport": {"width": 1280, "height": 720}}
    with chromium() as browser:
        page = browser.new_page(**options)
        page.set_default_timeout(PATIENCE)
        faults = []
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("request", lambda request: "http://127.0.0.1:" in request.url or faults.append(request.url))
        page.on("response", lambda response: response.status >= 500 and faults.append(response.url))
        yield page, faults


@pytest.fixture
def page(tab, served):
    page, faults = tab
    faults.clear()
    page.set_extra_http_headers({})
    page.context.set_offline(False)
    yield page
    page.goto("about:blank")
    assert [fault for fault in faults if not fault.startswith("Failed to load resource")] == []


@pytest.fixture
def ui(page, served):
    return Visitor(page, served)
