"""The planner: from overrides to checked, frozen runs. With the CLI, all that knows of Hydra."""
