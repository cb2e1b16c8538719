import json
from pathlib import Path

import pytest

from dagpod.engine.rules import Tally, verdict
from dagpod.model.states import TaskState, TriggerRule

ANSWERS = json.loads((Path(__file__).parents[1] / "conformance/answers/trigger_rules.json").read_text())


def tally(states):
    counted = Tally()
    for state in filter(None, states.split(",")):
        counted.add(None if state == "unfinished" else TaskState(state))
    return counted


def word(state):
    return {None: "wait", TaskState.SCHEDULED: "run"}.get(state, state)


@pytest.mark.parametrize("rule", TriggerRule)
def test_rule_agrees_with_airflow(rule):
    expected = ANSWERS["rules"][rule]
    assert {states: word(verdict(rule, tally(states), Tally())) for states in expected} == expected


def test_teardown_agrees_with_airflow():
    def judge(key):
        setups, work = key.split("|")
        return word(verdict(TriggerRule.ALL_DONE_SETUP_SUCCESS, tally(f"{setups},{work}"), tally(setups)))

    assert {key: judge(key) for key in ANSWERS["teardown"]} == ANSWERS["teardown"]


@pytest.mark.parametrize(
    ("setup", "expected"),
    [("success", "run"), ("unfinished", "wait"), ("failed", "upstream_failed"), ("skipped", "skipped")],
)
def test_a_setup_further_upstream_must_succeed_whatever_the_rule(setup, expected):
    assert word(verdict(TriggerRule.ALL_DONE, tally("failed"), tally(setup))) == expected
