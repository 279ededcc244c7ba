# People: each batch goes out as a file, and the run waits for their labels
_target_: alsweep.oracles.human.Human
suggestions: false  # send the model's labels along
folder: null  # of the batches and their labels; null: <output_dir>/<name>/labels
overlap: 0.0  # the share of the items that a second person labels too
