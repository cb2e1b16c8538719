"""Sizes above which input is refused."""

KIB = 1024
MIB = 1024 * KIB

TASKS_PER_DAG = 5_000
INSTANCES_PER_RUN = 10_000
ID_LENGTH = 250
BUNDLE_BYTES = 32 * MIB
BUNDLE_FILES = 20_000
SOURCE_BYTES = 32 * MIB  # The specs of all of a DagSource's Workflows.
XCOM_BYTES = 64 * MIB
CONF_BYTES = 128 * KIB
LOG_BYTES = 256 * MIB
JSON_VALUES = 2_000_000  # In a message or a graph. Parsed, each takes up to 30 times the room of its text.
REQUEST_BYTES = 4 * MIB  # Of a request to the REST API.
