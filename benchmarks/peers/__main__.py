"""`python -m benchmarks.peers [OVERRIDES]`: carries out the preset, and prints its tables."""

import sys

from benchmarks.peers.tables import Tables, markdown
from benchmarks.peers.timing import carry_out, planned

plan = planned(sys.argv[1:])
carry_out(plan)
f1, accuracy = Tables(plan), Tables(plan, "accuracy")
tables = (f1.scores, f1.verdicts, accuracy.verdicts, f1.peers_ahead, f1.labels, f1.cpu_time)
print(*(markdown(table()) for table in tables), sep="\n\n")
