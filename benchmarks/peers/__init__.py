"""alsweep's recipes against small-text and scikit-activeml: see docs/benchmark.md."""
