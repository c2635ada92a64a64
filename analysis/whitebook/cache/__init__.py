"""Steps, their store, and the cluster."""
