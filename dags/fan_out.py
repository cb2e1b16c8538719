"""One Pod for each item of a list that is only known at run time, and a task that gathers their results."""

from airflow.sdk import dag, task


@dag(schedule=None, tags=["example"])
def fan_out():
    @task
    def list_lines():
        return ["one Pod per task", "no Airflow", "the same DAG files"]

    @task(max_active_tis_per_dag=8)
    def count_words(line):
        return len(line.split())

    @task
    def add_up(counts):
        print(f"{sum(counts)} words in {len(counts)} lines")

    add_up(count_words.expand(line=list_lines()))


fan_out()
