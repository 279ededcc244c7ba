"""Speed, as ratios measured side by side. `make bench` prints the table in docs/performance.md."""
