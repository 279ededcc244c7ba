# Documents: any sentence-transformers or model2vec model, with its own pooling
_target_: alsweep.encodings.sentence.SentenceModel
model: sentence-transformers/all-MiniLM-L6-v2  # a Hugging Face name, or a folder
model_revision: null  # a commit, tag or branch; null is the one last downloaded
prefix: null  # read before each text, as in "query:"
