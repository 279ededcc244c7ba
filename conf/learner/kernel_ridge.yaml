# Documents: kernel ridge that tunes and calibrates itself, and reads the labels' names
_target_: alsweep.learners.kernel_ridge.KernelRidge
penalties: [0.03, 0.1, 0.3, 1.0]  # each fit takes the one with the least leave-one-out error
use_names: true  # start from the labels' names; see data.label_names
favour_rare: true  # decide for macro-F1; false takes the likeliest labels
landmarks: 2000  # the fit is exact up to this many labels, and approximate beyond
use_guesses: true  # take data.guess_column as a hint, as far as people's labels bear it out
