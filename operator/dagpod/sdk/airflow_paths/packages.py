"""Which package a provider's module, or one of Airflow's extras, stands for."""

PREFIX = "apache-airflow-providers-"
# Folders below airflow.providers that several packages share.
FAMILIES = ("apache", "atlassian", "cncf", "common", "dbt", "ibm", "microsoft")

_NAMES = """
    airbyte alibaba amazon apache-beam apache-cassandra apache-drill apache-druid apache-flink apache-hdfs apache-hive
    apache-iceberg apache-impala apache-kafka apache-kylin apache-livy apache-pig apache-pinot apache-spark
    apache-tinkerpop apprise arangodb asana atlassian-jira cloudant cncf-kubernetes cohere common-compat common-io
    common-messaging common-sql databricks datadog dbt-cloud dingding discord docker elasticsearch exasol facebook ftp
    git github google grpc hashicorp http imap influxdb jdbc jenkins microsoft-azure microsoft-mssql microsoft-psrp
    microsoft-winrm mongo mysql neo4j odbc openai openfaas opensearch opsgenie oracle pagerduty papermill pgvector
    pinecone postgres presto qdrant redis salesforce samba segment sendgrid sftp singularity slack smtp snowflake
    sqlite ssh tableau telegram teradata trino vertica weaviate yandex ydb zendesk
"""
# An extra had the last word of its provider's name before it had all of it.
_OF_EXTRA = {short: name for name in _NAMES.split() for short in (name, name.rpartition("-")[2])} | {
    **dict.fromkeys(("aws", "s3", "emr"), "amazon"),
    **dict.fromkeys(("gcp", "gcp-api"), "google"),
    "webhdfs": "apache-hdfs",
}


def package_of(module: str) -> str | None:
    """None for a module that is not a provider's."""
    if not module.startswith("airflow.providers."):
        return None
    parts = module.split(".")[2:]
    return PREFIX + "-".join(parts[: 2 if parts[0] in FAMILIES else 1])


def package_of_extra(extra: str) -> str | None:
    """None for an extra that serves Airflow's own servers, such as celery or statsd."""
    name = _OF_EXTRA.get(extra.lower().replace(".", "-").replace("_", "-"))
    return name and PREFIX + name
