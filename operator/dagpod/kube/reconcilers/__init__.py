"""One reconciler for each kind. Objects may arrive in any order, and each look can be repeated."""
