import queue
import threading

import pytest
import sqlalchemy as sa

from dagpod.store import hints
from dagpod.store.database import Database
from dagpod.store.hints import Topic
from dagpod.store.lease import Lease, NotLeader


def expire(database):
    with database.begin() as connection:
        connection.execute(sa.text("UPDATE lease SET expires_at = now() - interval '1 second'"))


def test_only_one_replica_leads(database):
    first, second = Lease(database, "first"), Lease(database, "second")
    assert (first.keep(), second.keep(), first.keep()) == (1, None, 1)
    with pytest.raises(NotLeader), second.begin():
        pass


def test_a_leader_that_slept_past_its_lease_can_write_nothing(database):
    old, new = Lease(database, "old"), Lease(database, "new")
    old.keep()
    expire(database)
    assert new.keep() == 2
    with pytest.raises(NotLeader), old.begin():
        pass
    assert old.keep() is None


def test_a_lease_that_ran_out_is_a_new_term_even_for_its_holder(database):
    lease = Lease(database, "only")
    lease.keep()
    expire(database)
    assert lease.keep() == 2
    with pytest.raises(NotLeader), lease.begin(1):
        pass


def test_a_takeover_waits_for_the_old_leaders_open_transaction(database):
    old, new = Lease(database, "old"), Lease(database, "new")
    old.keep()
    takeover = threading.Thread(target=new.keep)
    with old.begin():
        expire(database)
        takeover.start()
        takeover.join(0.3)
        assert new.epoch is None
    takeover.join()
    assert new.epoch == 2


def test_a_released_lease_is_free_at_once(database):
    old, new = Lease(database, "old"), Lease(database, "new")
    old.keep()
    old.release()
    assert new.keep() == 2


def test_hints_reach_other_replicas_only_when_committed(database, postgres):
    other, heard, stop = Database(postgres.url()), queue.Queue(), threading.Event()
    other.subscribe(lambda topic, key: heard.put((topic, key)))
    listener = threading.Thread(target=other.listen, args=(stop,))
    listener.start()
    try:
        for _ in range(300):  # Until the listener is connected.
            with pytest.raises(ZeroDivisionError), database.begin() as connection:
                hints.send(connection, 1, Topic.RUN)
                raise ZeroDivisionError
            with database.begin() as connection:
                hints.send(connection, 2, Topic.RUN)
            if not heard.empty() or stop.wait(0.1):
                break
        assert heard.get_nowait() == (Topic.RUN, 2)
    finally:
        stop.set()
        listener.join()
