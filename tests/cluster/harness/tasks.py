"""Short ways to write a Workflow's tasks, and to read why they wait or fail."""

from dagpod.kube.kinds import Kind

IMAGE = "localhost/dagpod-bash:dev"
QUOTA = Kind("ResourceQuota", "v1")


def workflow(team, *tasks, **spec):
    team.apply({"kind": "Workflow", "spec": {"tasks": list(tasks), **spec}})
    team.wait_until_ready()


def bash(command="true", id="task", **fields):
    return {"id": id, "bash": {"command": command}, **fields}


def container(script="true", id="task", **fields):
    return {"id": id, "container": {"image": IMAGE, "command": ["sh", "-c", script]}, **fields}


def waiting(run, reason):
    def note(status):
        return next((each for each in status.get("waiting", []) if each["reason"] == reason), None)

    return note(run.wait(f"to wait for {reason}", note))


def failure(run, reason):
    run.ends("failed")
    return run.wait(f"to blame {reason}", lambda status: status["failures"][0]["reason"] == reason)["failures"][0]


def calling(witness, name):
    """A command that tells the witness, and ends when that lets it."""
    return f"python -c 'from urllib.request import urlopen; urlopen(\"{witness.url}/{name}\")'"
