# Documents: a sentence encoder trained on pairs, then logistic regression. It reads no encoding
_target_: alsweep.learners.tuning.SetFit
model: sentence-transformers/all-MiniLM-L6-v2  # a Hugging Face name, or a folder
model_revision: null  # a commit, tag or branch; null is the one last downloaded
lr: null  # the peak rate; null is 1e-4 for MiniLM, and less for wider models
batch_size: 16  # pairs with a label in common; each text is also set against all the others
epochs: 1.0  # pairs drawn for each labelled text, unless the next two say otherwise
min_steps: 60
max_steps: 500  # the cap on the pairs; wins over min_steps
dropout: 0.1
window: 128  # the most pieces read at once; a longer text is read in several windows
with_topic: true  # the model reads "topic : text"
