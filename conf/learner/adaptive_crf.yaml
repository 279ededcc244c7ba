# Tagging: context_crf with a penalty that follows the length of the spans; needs no dev set
_target_: alsweep.learners.adaptive_crf.AdaptiveCrf
l2_per_word: 0.35  # the penalty is this, times the mean length of a run of one tag
boost: 600.0  # each tag weighs as if it had this many more words
transition_l2: 20.0
width: 2.0  # of the Gaussian window over a word's neighbours, in words
balance: 0.6  # decoding divides each marginal by its label's frequency to this power
use_guesses: true  # take data.guess_column as a hint, as far as people's labels bear it out
