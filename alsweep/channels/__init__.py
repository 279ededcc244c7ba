"""The ways by which items reach people and their answers reach the store."""
