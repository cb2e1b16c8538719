"""Random graphs, failures, clears, reloads and orders of events, checked against plain recounts."""

import copy
import random
from collections import Counter
from datetime import timedelta

import pytest

from dagpod.engine.admission import Admission, needs_of
from dagpod.engine.rules import RUN, Tally, verdict
from dagpod.engine.run import Run
from dagpod.engine.selection import Selection
from dagpod.model.states import FINISHED, TaskState, TriggerRule
from tests.support.specs import NOW, dag, task

POOLS = {("default", "small"): 2}


def random_dag(chance):
    tasks, plain = [], []
    group_length = {"count": chance.randint(0, 3)} if chance.random() < 0.5 else {"task": "t0"}
    for number in range(chance.randint(1, 12)):
        earlier = [entry["id"] for entry in tasks]
        after = chance.sample(earlier, chance.randint(0, min(3, number)))
        fields = {
            "triggerRule": chance.choice([TriggerRule.ALL_SUCCESS] * 8 + list(TriggerRule)),
            "retries": chance.choice([0, 0, 2]),
            "pool": chance.choice(["default_pool", "small"]),
            "poolSlots": chance.choice([1, 1, 2]),
            "maxActivePerRun": chance.choice([None, 1]),
            "priority": chance.randint(0, 3),
        }
        match chance.choice(["plain"] * 4 + ["empty", "mapped", "grouped", "grouped"]) if number else "plain":
            case "plain":
                plain.append(f"t{number}")
            case "empty":
                fields["kind"] = "empty"
            case "mapped":
                fields["expand"] = chance.choice([{"count": chance.randint(0, 3)}, {"task": chance.choice(earlier)}])
            case "grouped":
                fields["group"] = "g"
        tasks.append(task(f"t{number}", *after, **fields))
    groups = [{"id": "g", "expand": group_length}]
    return dag(*tasks, groups=groups, maxActiveTasks=chance.randint(1, 4), failFast=chance.random() < 0.1)


def recount(run, task_ids, instance=None):
    counted = Tally()
    for task_id in task_ids:
        instances = run.board.instances[task_id]
        if instance and run.dag.scope.get(task_id, 1) == run.dag.scope.get(instance.task_id):
            partner = instances.get(instance.map_index) or instances.get(-1)
            counted.add(partner.state if partner and partner.state != "removed" else None)
        else:
            for other in instances.values():
                counted.add(other.state)
    return counted


class Simulation:
    def __init__(self, seed):
        self.chance, self.now = random.Random(seed), NOW
        self.dag = random_dag(self.chance)
        self.load([])

    def needs(self, instance):
        entry = self.dag.tasks[instance.task_id]
        return needs_of(entry, self.dag.spec, namespace="default", workflow=1, run=1, pausable=False)

    def load(self, instances):
        self.run, self.slots = Run(self.dag, NOW, instances, self.now), Admission(3)
        self.slots.set_pools(POOLS)
        for instance in self.busy():
            self.slots.hold(instance, self.needs(instance))

    def busy(self):
        return [instance for instance in self.run.board if instance.busy]

    def schedule(self):
        run = self.run
        before = {instance: instance.state for instance in run.board}
        run.advance(self.now, lambda _: True)
        for instance in run.board:
            entry = self.dag.tasks[instance.task_id]
            if before.get(instance) is None and instance.state in (RUN, TaskState.SUCCESS):
                assert verdict(entry.trigger_rule, recount(run, entry.after, instance), Tally()) is RUN
            if instance.state is TaskState.SCHEDULED:
                self.slots.offer(instance, self.needs(instance), (-entry.priority,))
            elif not instance.busy:
                self.slots.release(instance)
        for instance in self.slots.take():
            assert not instance.busy
            run.launch(instance, self.now)

    def check(self):
        run, busy = self.run, [self.dag.tasks[instance.task_id] for instance in self.busy()]
        assert len(busy) <= min(3, self.dag.spec.max_active_tasks)
        assert sum(entry.pool_slots for entry in busy if entry.pool == "small") <= 2
        assert all(busy.count(entry) <= (entry.max_active_per_run or 9) for entry in busy)
        assert +Counter(run.board.states) == Counter(instance.state for instance in run.board)
        for instance in run.board:
            counted = run.board.tally(run.board.upstream[instance.task_id], instance.map_index)
            assert counted == recount(run, self.dag.tasks[instance.task_id].after, instance)
            assert run.board.own[instance.task_id] == recount(run, [instance.task_id])
            assert instance.try_number <= instance.max_tries + 1

    def end_one(self):
        chance, instance = self.chance, self.chance.choice(self.busy())
        outcome = chance.choice(["success"] * 8 + ["failed", "failed", "fatal", "skipped", "lost", "reschedule"])
        below = self.dag.downstream[instance.task_id]
        result = {"outcome": outcome, "length": chance.randint(0, 3), "resume_at": self.now.isoformat()}
        if chance.random() < 0.15:
            result["skip"] = chance.sample(below, chance.randint(0, len(below)))
        self.slots.release(instance)
        self.run.settle(instance, result, claimed=chance.random() < 0.5, now=self.now)

    def disturb(self):
        if self.chance.random() < 0.5:
            start = self.chance.choice(list(self.dag.tasks))
            for instance in Selection([start], downstream=self.chance.random() < 0.8).pick(self.run):
                self.run.board.reset(instance, self.now)
        self.load(copy.deepcopy(list(self.run.board)))


@pytest.mark.parametrize("batch", range(10))
def test_every_run_ends_within_its_rules_and_limits(batch):
    for seed in range(batch * 100, batch * 100 + 100):
        simulation = Simulation(seed)
        for step in range(2000):
            simulation.schedule()
            simulation.check()
            if (ending := simulation.run.ending()) and not simulation.busy():
                break
            if step < 30 and simulation.chance.random() < 0.1:
                simulation.disturb()
            elif simulation.busy():
                simulation.end_one()
            else:
                assert simulation.run.next_alarm(), f"seed {seed} waits for nothing"
                simulation.now += timedelta(minutes=5)
        assert ending, f"seed {seed} never ends"
        assert all(instance.state in FINISHED for instance in simulation.run.board), f"seed {seed}: {ending}"
