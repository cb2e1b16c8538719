import io
import threading
from contextlib import suppress

import psycopg2
import pytest
import sqlalchemy as sa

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


def test_a_leader_that_freezes_while_it_reads_a_large_answer_is_replaced(database):
    old, new = Lease(database, "old"), Lease(database, "new")
    old.keep()
    takeover, epochs = threading.Thread(target=new.keep), []

    class Frozen(io.RawIOBase):
        def write(self, _):
            if not epochs:
                expire(database)
                takeover.start()
                takeover.join(60)
                epochs.append(new.epoch)

    with suppress(psycopg2.Error, sa.exc.DBAPIError), old.begin() as connection:
        large = "COPY (SELECT repeat('x', 100000) FROM generate_series(1, 1000)) TO STDOUT"
        connection.connection.cursor().copy_expert(large, Frozen())
    takeover.join()
    assert epochs == [2]


def test_a_released_lease_is_free_at_once(database):
    old, new = Lease(database, "old"), Lease(database, "new")
    old.keep()
    old.release()
    assert new.keep() == 2
