"""The real scheduler and store, with a clock that tests move and Pods that tests act out."""

from datetime import timedelta

import sqlalchemy as sa

from dagpod.scheduler.scheduler import Scheduler
from dagpod.store import history, launches, runs, versions, workflows
from dagpod.store.tables import dag_run
from tests.support.specs import NOW, spec

NAMESPACE = "default"


class Pods:
    """A Launcher. Like a cluster, it outlives the scheduler."""

    def __init__(self):
        self.alive = {}
        self.to_stop = {}

    def start(self, launch):
        self.alive[launch.id] = launch

    def stop(self, launch):
        self.to_stop[launch.id] = launch

    def forget(self, launch):
        self.alive.pop(launch.id, None)
        self.to_stop.pop(launch.id, None)


class World:
    def __init__(self, database, **options):
        self.database, self.now, self.pods = database, NOW, Pods()
        self.options = {"max_active_tasks": 100} | options
        self.restart()
        database.subscribe(lambda topic, key: self.scheduler.agenda.add(topic, key))

    def restart(self, begin=None, epoch=None):
        begin = begin or self.database.begin
        self.scheduler = Scheduler(begin, self.pods, epoch=epoch, clock=lambda: self.now, **self.options)

    def settle(self):
        self.scheduler.work()
        while not self.scheduler.agenda.is_empty():
            self.scheduler.work()

    def do(self, function, *arguments, **keywords):
        """Call a store function in a transaction of its own, and let the scheduler react."""
        with self.database.begin() as connection:
            result = function(connection, *arguments, **keywords)
        self.settle()
        return result

    def wait(self, **duration):
        self.now += timedelta(**duration)
        self.settle()

    def register(self, name, *tasks, **fields):
        def both(connection):
            dag = versions.resolve(connection, NAMESPACE, name, spec(*tasks, **fields))
            workflows.register(connection, NAMESPACE, name, dag, self.now)

        self.do(both)
        return self.workflow(name)

    def workflow(self, name):
        with self.database.begin() as connection:
            return workflows.find(connection, NAMESPACE, name, deleted_too=True)

    def trigger(self, name, **keywords):
        self.now += timedelta(microseconds=1)
        return self.do(runs.trigger, self.workflow(name), self.now, **keywords).id

    def run(self, run_pk):
        with self.database.begin() as connection:
            return runs.get(connection, run_pk)

    def runs(self, name):
        return self.query(dag_run.select().where(dag_run.c.dag_id == name).order_by(dag_run.c.logical_date))

    def query(self, statement):
        with self.database.begin() as connection:
            return connection.execute(sa.text(statement) if isinstance(statement, str) else statement).all()

    def instances(self, run_pk):
        with self.database.begin() as connection:
            rows = history.find_instances(connection, run_pk)
        return {row.task_id if row.map_index < 0 else f"{row.task_id}[{row.map_index}]": row for row in rows}

    def states(self, run_pk):
        return {name: row.state for name, row in self.instances(run_pk).items()}

    def launched(self, task_id=None, run_pk=None):
        """The Pods that have been given a task or a callback."""
        return [
            launch
            for launch in self.pods.alive.values()
            if not launch.ahead
            and task_id in (None, launch.task and launch.task.id)
            and run_pk in (None, launch.run_pk)
        ]

    def claim(self, launch, uid="uid"):
        return self.do(launches.claim, NAMESPACE, launch.pod_name, uid, "secret", self.now)

    def end(self, launch, outcome="success", *, claim=True, reported=True, **result):
        if claim and launch.id not in self.pods.to_stop:
            self.claim(launch)

        def report(connection):
            row = launches.lock(connection, launch.id)
            return launches.end(connection, row, {"outcome": outcome, **result}, self.now, reported=reported)

        return self.do(report)

    def finish(self, task_id, outcome="success", run_pk=None, **result):
        launched = self.launched(task_id, run_pk)
        assert launched, f"{task_id} has no Pod"
        for launch in launched:
            self.end(launch, outcome, **result)

    def finish_all(self):
        while launched := self.launched():
            self.end(launched[0])
