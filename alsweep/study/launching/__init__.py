"""Launchers give frozen runs to processes: on this machine, or on a cluster."""
