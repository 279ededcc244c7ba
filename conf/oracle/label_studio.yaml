# People who work in Label Studio; its token comes from LABEL_STUDIO_API_KEY
_target_: alsweep.oracles.label_studio.LabelStudio
url: ""  # where the texts are sent, such as http://localhost:8080; there is no default
owner: null  # for a copied folder that is to take the labelling project over; `next` gives the value
suggestions: false  # fill in the model's labels, for people to check
folder: null  # of the kept answers and the review file; null: <output_dir>/<name>/labels
overlap: 0.0  # the share of the items that a second person labels too
