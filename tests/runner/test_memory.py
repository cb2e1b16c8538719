import pytest

from dagpod.runner.memory import MemoryWatch
from tests.command import write

V1 = ("9:memory:/pods/one\n0::/\n", "memory/memory.oom_control", "memory/memory.limit_in_bytes")
V2 = ("0::/\n", "memory.events", "memory.max")
V2_OF_A_HOST = ("0::/pods/one\n", "pods/one/memory.events", "pods/one/memory.max")


@pytest.mark.parametrize(("membership", "counter", "limit"), [V1, V2, V2_OF_A_HOST])
def test_only_a_new_kill_is_reported_with_the_limit(tmp_path, membership, counter, limit):
    write(tmp_path, {"self": membership, counter: "oom_kill_disable 0\noom_kill 2\n", limit: f"{64 * 2**20}\n"})
    watch = MemoryWatch(str(tmp_path), str(tmp_path / "self"))
    assert watch.verdict() is None
    write(tmp_path, {counter: "oom_kill_disable 0\noom_kill 3\n"})
    assert watch.verdict().endswith("the limit of 64Mi")
    write(tmp_path, {limit: "max\n"})
    assert "the node ran out of memory" in watch.verdict()


def test_a_machine_without_cgroups_reports_nothing(tmp_path):
    assert MemoryWatch(str(tmp_path), str(tmp_path / "self")).verdict() is None
