import email
import email.policy
import json
import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from aiosmtpd.controller import Controller

from dagpod.model.operations import Alerting
from dagpod.upkeep.sender import send_due
from tests.support.specs import NOW, task

MAIL = {"email": ["team@example.org"]}


class Inbox(list):
    async def handle_DATA(self, _server, _session, envelope):
        self.append((envelope.rcpt_tos, email.message_from_bytes(envelope.content, policy=email.policy.default)))
        return "250 OK"


class Hook(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.server.status == 200:
            self.server.posts.append(body)
        self.send_response(self.server.status)
        self.end_headers()


class Post:
    """A real mail server and a real web server, and the sender pointed at them."""

    def __init__(self, world):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        self.world, self.inbox = world, Inbox()
        self.smtp = Controller(self.inbox, "127.0.0.1", port, ready_timeout=60)
        self.http = HTTPServer(("127.0.0.1", 0), Hook)
        self.http.status, self.http.posts = 200, []
        url = f"http://127.0.0.1:{self.http.server_port}/secret"
        hooks = [{"name": "all", "url": url}, {"name": "theirs", "url": url, "namespaces": ["other"]}]
        smtp = {"host": "127.0.0.1", "port": port, "security": "None"}
        self.settings = Alerting(smtp=smtp, webhooks=hooks, ui_url="https://dags.example.org")

    def send(self, **duration):
        self.world.wait(**duration)
        return send_due(self.world.database.begin, self.settings, self.world.now)

    def subjects(self):
        return [message["Subject"] for _, message in self.inbox]


@pytest.fixture
def post(world):
    servers = Post(world)
    servers.smtp.start()
    threading.Thread(target=servers.http.serve_forever, args=(0.05,)).start()
    yield servers
    servers.http.shutdown()
    servers.smtp.stop()


def test_a_retry_and_a_failure_are_mailed_once_each_even_if_no_pod_ever_ran(world, post):
    quiet = task("quiet", alerts=MAIL | {"onFailure": False})
    world.register("etl", task("a", retries=1, retryDelaySeconds=0, alerts=MAIL), quiet)
    world.trigger("etl", run_id="night")
    for name in ("a", "a", "quiet"):
        world.end(*world.launched(name), "failed", claim=False, reason="ImageUnavailable", message="no such image")
    assert (post.send(), post.send()) == (None, None)
    assert post.subjects() == ["[dagpod] etl.a failed on try 1, and will be retried", "[dagpod] etl.a failed"]
    recipients, message = post.inbox[1]
    assert recipients == ["team@example.org"]
    assert "no such image" in message.get_content()
    assert "https://dags.example.org/ui/#/default/dags/etl/grid?run=night&task=a" in message.get_content()
    assert [(body["event"], body["run_id"]) for body in post.http.posts] == [("RunFailed", "night")]


def test_a_channel_that_fails_is_tried_again_and_the_others_are_not(world, post, caplog):
    world.register("etl", task("a", alerts=MAIL), deadlineSeconds=60)
    world.trigger("etl")
    post.http.status = 503
    assert post.send(seconds=60) > world.now
    post.http.status = 200
    assert post.send(seconds=5) is None
    assert (len(post.inbox), [body["event"] for body in post.http.posts]) == (1, ["DeadlineMissed"])
    assert "webhook all" in caplog.text
    assert "secret" not in caplog.text


def test_only_the_deadlines_that_were_missed_are_reported(world, post):
    tasks = [task(name, alerts=MAIL | {"slaSeconds": sla}) for name, sla in (("quick", 60), ("slow", 60), ("lax", 600))]
    world.register("etl", *tasks, schedule={"once": True, "startDate": NOW}, deadlineSeconds=600)
    world.finish("quick")
    world.wait(seconds=61)
    world.finish_all()
    assert post.send(hours=1) is None
    assert post.subjects() == ["[dagpod] etl missed an SLA of 60 s"]
    assert post.http.posts[0]["message"] == "Not ended in time: slow"


def test_users_text_stays_text_in_headers_and_chat(world, post):
    world.register("etl", task("a\r\nBcc: x@example.org", alerts=MAIL))
    world.trigger("etl")
    world.finish(None, "failed", message="<!channel>")
    post.send()
    [(recipients, message)] = post.inbox
    assert (recipients, message["Bcc"]) == (["team@example.org"], None)
    assert "&lt;!channel&gt;" in post.http.posts[0]["text"]
