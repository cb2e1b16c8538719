"""The HTTP side of the operator."""
