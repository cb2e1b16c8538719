import resource
import socket
import threading
from contextlib import ExitStack, contextmanager

import pytest

from dagpod.store import hints
from dagpod.store.database import Database
from dagpod.store.hints import Topic
from tests.support.served import wait_until


@contextmanager
def listening(url):
    """The keys of the hints that another replica hears."""
    other, heard, stop = Database(url), [], threading.Event()
    other.subscribe(lambda _, key: heard.append(key))
    listener = threading.Thread(target=other.listen, args=(stop,))
    listener.start()
    try:
        yield heard
    finally:
        stop.set()
        listener.join()


def send_until_heard(database, key, heard):
    def send():
        with database.begin() as connection:
            hints.send(connection, key, Topic.RUN)
        return key in heard

    wait_until(send, 30)


def test_hints_reach_other_replicas_only_when_committed(database, postgres):
    with listening(postgres.url()) as heard:
        send_until_heard(database, 1, heard)
        with pytest.raises(ZeroDivisionError), database.begin() as connection:
            hints.send(connection, 2, Topic.RUN)
            raise ZeroDivisionError
        send_until_heard(database, 3, heard)
    assert set(heard) == {1, 3}


@pytest.mark.parametrize(
    "blow", ["SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE query = 'LISTEN dagpod'", "NOTIFY dagpod"]
)
def test_listening_outlasts_a_lost_connection_and_a_stray_notification(database, postgres, blow):
    with listening(postgres.url()) as heard:
        send_until_heard(database, 1, heard)
        with database.begin() as connection:
            connection.exec_driver_sql(blow)
        send_until_heard(database, 2, heard)


def test_a_replica_with_over_a_thousand_open_sockets_still_listens(database, postgres):
    with ExitStack() as stack:
        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, 2048), hard))
        stack.callback(resource.setrlimit, resource.RLIMIT_NOFILE, (soft, hard))
        for _ in range(1024):
            stack.enter_context(socket.socket())
        send_until_heard(database, 1, stack.enter_context(listening(postgres.url())))


def test_options_in_the_url_add_to_the_time_limits(postgres):
    database = Database(postgres.url() + "?options=-csearch_path%3Dmine")
    with database.begin() as connection:
        names = ("search_path", "idle_in_transaction_session_timeout")
        assert [connection.exec_driver_sql(f"SHOW {name}").scalar() for name in names] == ["mine", "12s"]
    database.engine.dispose()
