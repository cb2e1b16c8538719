"""One run, seen through its DagRun object, its Pods and its rows."""

from dagpod.kube.kinds import DAG_RUN
from tests.cluster.harness.waiting import wait_for


class Run:
    def __init__(self, team, name):
        self.team, self.name = team, name

    def status(self):
        return self.team.get(DAG_RUN, self.name).get("status", {})

    def wait(self, what, check):
        """Returns its status once `check` holds for that."""
        return self.team.wait(DAG_RUN, self.name, what, lambda body: check(body.get("status", {})))["status"]

    def ends(self, state="success"):
        """Waits for its end, checks its state, and returns its status."""
        status = self.wait("to end", lambda status: "endTime" in status)
        assert status["state"] == state, status
        return status

    def pods(self, task=None):
        return self.team.pods(run=self.name, **({"task": task} if task else {}))

    def running_pod(self, task):
        def running():
            return next((pod for pod in self.pods(task) if pod["status"]["phase"] == "Running"), None)

        return wait_for(f"a running Pod of {task}", running)

    def logs(self, task):
        """What `kubectl logs` shows for each of a task's Pods, once they have all ended."""

        def ended():
            pods = self.pods(task)
            return all(pod["status"]["phase"] in ("Succeeded", "Failed") for pod in pods) and pods

        return [self.team.cluster.log(pod) for pod in wait_for(f"the Pods of {task} to end", ended)]

    def rows(self, table):
        """Its rows in a table that has a `dag_run_id`, such as task_instance, launch or xcom."""
        run = "SELECT id FROM dag_run WHERE namespace = %s AND name = %s"
        query = f"SELECT * FROM {table} WHERE dag_run_id = ({run}) ORDER BY 1, 2, 3"
        return self.team.cluster.sql(query, self.team.namespace, self.name)

    def launches(self):
        """The processes that ran something, oldest first: not Pods that were started ahead and never needed."""
        return [row for row in self.rows("launch") if row.claimed_at]

    def states(self):
        """Each task instance's state, by task id or, if it is mapped, by (task id, map index)."""
        rows = self.rows("task_instance")
        return {row.task_id if row.map_index < 0 else (row.task_id, row.map_index): row.state for row in rows}

    def stored_log(self, task):
        """A task's log as Postgres holds it, over all its tries."""
        launches = [row.id for row in self.launches() if row.task_id == task]
        query = "SELECT data FROM log_chunk WHERE launch_id = ANY(%s) ORDER BY launch_id, start"
        return b"".join(row.data for row in self.team.cluster.sql(query, launches)).decode()
