# Tagging, under budget=tokens: only the least sure words of a sentence, and not all of it
_target_: alsweep.strategies.spans.Spans
width: 3  # words in a window; with budget.reading it may be a multiple of this
