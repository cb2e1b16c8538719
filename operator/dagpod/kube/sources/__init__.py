"""DagSources: the Pod of each, and the Workflows that come of what it compiles."""
