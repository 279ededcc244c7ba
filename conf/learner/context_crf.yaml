# Tagging: a linear CRF with context features, made for few labels; needs no dev set
_target_: alsweep.learners.taggers.ContextCrf
l2: 5.0  # penalty on the word weights
transition_l2: 20.0
width: 2.0  # of the Gaussian window over a word's neighbours, in words
balance: 0.5  # decoding divides each marginal by its label's frequency to this power
use_guesses: true  # take data.guess_column as a hint, as far as people's labels bear it out
