"""Each thing that a person can ask or do, once. It checks their right first, and an action leaves an audit entry."""
