import threading
from argparse import Namespace

import httpx
import pytest

from dagpod.cli.client import connect
from dagpod.cli.proxy import Proxy


@pytest.fixture
def proxy(type_in, etl):
    with Proxy(connect(Namespace(namespace=None, context=None, kubeconfig=None)), 0, "default") as proxy:
        threading.Thread(target=proxy.serve_forever, args=(0.01,), daemon=True).start()
        yield proxy
        proxy.shutdown()


@pytest.fixture
def browser(proxy):
    with httpx.Client(base_url=proxy.link.partition("/ui/")[0], trust_env=False, timeout=60) as browser:
        yield browser


def test_the_link_serves_the_page_with_its_policy_and_the_api_with_the_users_token(proxy, browser):
    assert proxy.server_address[0] == "127.0.0.1"
    assert "default-src 'none'" in browser.get(proxy.link).headers["content-security-policy"]
    assert browser.get("/api/dagpod/whoami").json()["user"] == "admin"
    assert browser.get("/ns/team-a/api/v2/dags").json()["total_entries"] == 0


def test_a_request_needs_the_secret_and_a_loopback_host(proxy, browser):
    root = f"http://127.0.0.1:{proxy.server_port}"
    for url in (f"{root}/api/v2/dags", f"{root}/{proxy.secret[:-1]}/api/v2/dags", f"{root}/"):
        assert browser.get(url).status_code == 403
    assert browser.get("/api/v2/dags", headers={"Host": "127.0.0.1.example.com"}).status_code == 403
    assert browser.get("/api/v2/dags", headers={"Host": "localhost:9000"}).status_code == 200


def test_only_the_pages_and_the_api_are_reached(browser):
    for path in ("/health", "/api/%2e%2e/health"):
        assert browser.get(path).json() == {"detail": "there is no such page"}


def test_only_our_own_page_changes_things(browser):
    def pause(**headers):
        return browser.patch("/api/v2/dags/etl", json={"is_paused": True}, headers=headers)

    assert pause(**{"Sec-Fetch-Site": "cross-site"}).status_code == 403
    assert pause(**{"Sec-Fetch-Site": "same-origin", "X-Dagpod-Csrf": "1"}).json()["is_paused"]


def test_the_link_on_the_browsers_command_line_works_once(proxy, browser):
    link = proxy.single_use_link()
    assert browser.get(link).headers["location"] == proxy.link
    assert browser.get(link).status_code == 403
