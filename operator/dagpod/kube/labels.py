"""The labels and annotations that only the operator sets. Those that users type are in `dagpod.wire.names`."""

from dagpod.wire.names import GROUP

# On a Pod. Every Pod of ours has LAUNCH, and the operator watches no other.
LAUNCH = f"{GROUP}/launch"
TRY = f"{GROUP}/try"
MAP_INDEX = f"{GROUP}/map-index"
PURPOSE = f"{GROUP}/purpose"

# On a workspace's volume claim: the primary key of its run.
WORKSPACE = f"{GROUP}/workspace"

# On a DagRun that the operator made.
MANAGED_BY = "app.kubernetes.io/managed-by"
MANAGER = "dagpod"

# Annotations with the true ids, which a label may be unable to hold.
DAG_ID = f"{GROUP}/dag-id"
TASK_ID = f"{GROUP}/task-id"
