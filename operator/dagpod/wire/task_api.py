"""Where a runner finds the task API. Apart from `messages`, whose classes a runner has no need to build."""

PREFIX = "/task/v1"
URL_VARIABLE = "DAGPOD_URL"
AUTHORITY_VARIABLE = "DAGPOD_CA"  # For an https URL: the certificate, as PEM, that signed the operator's.
TOKEN_FILE_VARIABLE = "DAGPOD_TOKEN_FILE"
# `bash` or `python`: tells a runner that waits at the claim which libraries to load meanwhile.
PRELOAD_VARIABLE = "DAGPOD_PRELOAD"
WORKSPACE_VARIABLE = "DAGPOD_WORKSPACE"  # The folder that the tasks of a run share, if the DAG asks for one.
