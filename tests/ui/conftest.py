"""A real browser on the real server. Any script error or breach of the CSP fails the test."""

import pytest
from playwright.sync_api import expect

from tests.support.chromium import chromium
from tests.ui.visitor import Visitor

PATIENCE = 60_000


# Playwright runs an event loop in this thread, which must be gone before other tests start their own.
@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=PATIENCE)
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser, served):
    options = {"timezone_id": "Asia/Seoul", "reduced_motion": "reduce", "viewport": {"width": 1400, "height": 900}}
    with browser.new_context(**options) as context:
        context.set_default_timeout(PATIENCE)
        page, faults = context.new_page(), []
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("request", lambda request: "http://127.0.0.1:" in request.url or faults.append(request.url))
        page.on("response", lambda response: response.status >= 500 and faults.append(response.url))
        yield page
        assert [fault for fault in faults if not fault.startswith("Failed to load resource")] == []


@pytest.fixture
def ui(page, served):
    return Visitor(page, served)
