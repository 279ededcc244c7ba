# MiniLM, a small and quick transformer (90 MB); encoding.model takes any other
_target_: alsweep.encodings.transformer.Transformer
model: sentence-transformers/all-MiniLM-L6-v2  # a Hugging Face name, or a folder
model_revision: null  # a commit, tag or branch; null is the one last downloaded
layers: null  # as in [6, 9]; null is the last
scaled: false  # on the pool
with_topic: false  # the model reads "topic : text"
document_mean: words  # or pieces
prefix: null  # read before each text, as in "query:"
smoothing: 0.0  # moves each document towards its neighbours in the pool
