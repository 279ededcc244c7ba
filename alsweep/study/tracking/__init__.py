"""MLflow as a view of the journals. Nothing here can change or stop a run."""
