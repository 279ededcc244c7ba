# E5-small's middle layers (130 MB), scaled: the quick recipe's vectors for words
_target_: alsweep.encodings.transformer.Transformer
model: intfloat/e5-small-v2  # a Hugging Face name, or a folder
model_revision: null  # a commit, tag or branch; null is the one last downloaded
layers: [3, 6, 9]  # null is the last
scaled: true  # on the pool
with_topic: true  # the model reads "topic : text"
document_mean: pieces  # or words
prefix: null  # read before each text, as in "query:"
smoothing: 0.0  # moves each document towards its neighbours in the pool
