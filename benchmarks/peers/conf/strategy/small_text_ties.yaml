# small-text's BreakingTies
_target_: benchmarks.peers.with_small_text.BreakingTies
