# MiniLM for 50 languages (480 MB), scaled: the multilingual recipe's vectors for documents
_target_: alsweep.encodings.transformer.Transformer
model: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2  # a Hugging Face name, or a folder
model_revision: null  # a commit, tag or branch; null is the one last downloaded
layers: [9, 12]  # null is the last
scaled: true  # on the pool
with_topic: true  # the model reads "topic : text"
document_mean: pieces  # or words
prefix: null  # read before each text, as in "query:"
smoothing: 0.0  # moves each document towards its neighbours in the pool
