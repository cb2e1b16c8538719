import os
import pickle
import signal
import subprocess
import sys

import pytest

from dagpod.sdk.exceptions import AirflowTaskTimeout
from dagpod.sdk.providers import helpers
from dagpod.sdk.providers.script import write_python_script


def test_prune_dict_keeps_what_is_merely_false_unless_told_otherwise():
    given = {"a": None, "b": 0, "c": {"d": None}, "e": [None, ""]}
    assert helpers.prune_dict(given) == {"b": 0, "c": {}, "e": [""]}
    assert helpers.prune_dict(given, "truthy") == {}


def test_merge_dicts_goes_down_into_dicts():
    assert helpers.merge_dicts({"a": {"x": 1}, "b": 1}, {"a": {"y": 2}, "b": {}}) == {"a": {"x": 1, "y": 2}, "b": {}}


def test_patch_environ_restores_the_environment(monkeypatch):
    monkeypatch.setenv("KEPT", "old")
    with helpers.patch_environ({"KEPT": "new", "ADDED": "1"}):
        assert (os.environ["KEPT"], os.environ["ADDED"]) == ("new", "1")
    assert (os.environ["KEPT"], os.environ.get("ADDED")) == ("old", None)


def test_a_timeout_gives_the_timer_back_to_the_one_around_it():
    with helpers.timeout(500, "outer"):
        with pytest.raises(AirflowTaskTimeout, match="inner"), helpers.timeout(0.01, "inner"):
            signal.pause()
        assert 0 < signal.getitimer(signal.ITIMER_REAL)[0] <= 500
        with pytest.raises(AirflowTaskTimeout, match="outer"):
            signal.raise_signal(signal.SIGALRM)


def test_the_script_for_a_container_calls_the_function(tmp_path):
    fields = {"op_args": [4], "op_kwargs": {}, "pickling_library": "pickle", "python_callable": "f"}
    write_python_script(fields | {"python_callable_source": "def f(x):\n    return {'y': x * 2}"}, tmp_path / "s.py")
    (tmp_path / "in").write_bytes(pickle.dumps({"args": [4], "kwargs": {}}))
    subprocess.run([sys.executable, "s.py", "in", "out", os.devnull, "error"], cwd=tmp_path, check=True)
    assert pickle.loads((tmp_path / "out").read_bytes()) == {"y": 8}
