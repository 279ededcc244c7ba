"""Speed against peers and the processor's limit, side by side. See docs/performance.md."""
