"""From overrides and YAML files to a checked config, and from that to components."""
