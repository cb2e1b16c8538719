"""BigQueryOperator, later named BigQueryExecuteQueryOperator, as the query job of today's provider."""

from typing import Any

from airflow.providers.google.cloud.hooks.bigquery import BigQueryHook
from airflow.providers.google.cloud.operators.bigquery import BigQueryInsertJobOperator

from dagpod.sdk.exceptions import DefinitionError
from dagpod.sdk.providers.helpers import prune_dict


class BigQueryExecuteQueryOperator(BigQueryInsertJobOperator):  # type: ignore[misc]
    template_fields = ("sql", "destination_dataset_table", *BigQueryInsertJobOperator.template_fields)
    template_ext = (".sql",)

    def __init__(
        self,
        *,
        sql: str,
        destination_dataset_table: str | None = None,
        write_disposition: str = "WRITE_EMPTY",
        create_disposition: str = "CREATE_IF_NEEDED",
        allow_large_results: bool = False,
        flatten_results: bool | None = None,
        use_legacy_sql: bool = True,
        udf_config: list[Any] | None = None,
        maximum_billing_tier: int | None = None,
        maximum_bytes_billed: float | None = None,
        schema_update_options: list[str] | None = None,
        query_params: list[Any] | None = None,
        labels: dict[str, str] | None = None,
        priority: str = "INTERACTIVE",
        time_partitioning: dict[str, Any] | None = None,
        cluster_fields: list[str] | None = None,
        encryption_configuration: dict[str, Any] | None = None,
        **kwargs: Any,
    ) -> None:
        if isinstance(sql, list | tuple):
            raise DefinitionError(
                f"{type(self).__name__} runs one query: make a task of each, or join them in a script"
            )
        query = {
            "priority": priority,
            "useLegacySql": use_legacy_sql,
            "userDefinedFunctionResources": udf_config,
            "maximumBillingTier": maximum_billing_tier,
            "maximumBytesBilled": maximum_bytes_billed and int(maximum_bytes_billed),
            "schemaUpdateOptions": list(schema_update_options) if schema_update_options else None,
            "queryParameters": query_params,
            "timePartitioning": time_partitioning or None,
            "clustering": {"fields": cluster_fields} if cluster_fields else None,
            "destinationEncryptionConfiguration": encryption_configuration,
        }
        if destination_dataset_table:
            query |= {"writeDisposition": write_disposition, "createDisposition": create_disposition}
            query |= {"allowLargeResults": allow_large_results, "flattenResults": flatten_results}
        job = {"query": {key: value for key, value in query.items() if value is not None}}
        super().__init__(configuration=job | prune_dict({"labels": labels}), **kwargs)
        self.sql, self.destination_dataset_table = sql, destination_dataset_table

    def pre_execute(self, context: Any) -> Any:
        """Completes the job, since a table's name can be taken apart only once it is rendered."""
        query = self.configuration["query"]
        query["query"] = self.sql
        if name := self.destination_dataset_table:
            hook = BigQueryHook(gcp_conn_id=self.gcp_conn_id, impersonation_chain=self.impersonation_chain)
            parts = hook.split_tablename(name, self.project_id or hook.project_id)
            query["destinationTable"] = dict(zip(("projectId", "datasetId", "tableId"), parts, strict=True))
            if "$" in name:
                query.setdefault("timePartitioning", {"type": "DAY"})
        return super().pre_execute(context)
