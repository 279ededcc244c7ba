# Tagging: a character CNN, a two-layer BiLSTM and a CRF
_target_: alsweep.learners.taggers.BilstmCnnCrf
char_dim: 25
char_window: 3
char_filters: 30
hidden: 200  # in each direction
layers: 2
lstm_dropout: 0.5  # between the layers
lr: 0.001  # of Adam
batch_size: 64
dropout: 0.3  # on the characters, the CNN's output and the word vectors
max_epochs: 100
min_epochs: 10
patience: 10  # epochs without a better dev F1; the best epoch's weights are kept
