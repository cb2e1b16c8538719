"""The operator's Kubernetes side: it turns objects into calls on the store, and launches into Pods."""
