# Single annotators' real labels, merged by majority
_target_: alsweep.oracles.crowd.Crowd
votes: 1  # opinions bought for each item; each is paid for
