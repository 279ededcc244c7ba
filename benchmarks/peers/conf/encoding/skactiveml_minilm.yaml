# MiniLM through sentence-transformers, as in scikit-activeml's README
_target_: alsweep.encodings.sentence.SentenceModel
model: sentence-transformers/all-MiniLM-L6-v2
