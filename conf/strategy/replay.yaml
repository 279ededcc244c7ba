# The queries of finished runs, seed by seed, for another learner or encoding
_target_: alsweep.strategies.replay.Replay
source: ???  # a sweep's folder, or a run's
of: null  # which of its runs, by their options: atlas, or atlas+lin_crf
