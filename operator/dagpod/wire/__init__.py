"""What the task side and the operator must agree on. Standard library only, because every task Pod imports it."""
