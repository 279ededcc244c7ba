# @package _global_
# Your own file or folder: CSV, TSV, xlsx, Parquet, JSON, CoNLL, fastText, RIS, brat or plain text
data:
  _target_: alsweep.data.file.File
  path: ???  # a file, a folder of train/dev/test files, or a folder per class
  task: null  # tagging, classification or multilabel; null infers it
  format: null  # csv, xlsx, parquet, json, conll, fasttext, ris or text; null goes by the file
  encoding: null  # such as cp1252; null detects it
  quote: null  # the mark around a table's cells; null is the double quotation mark
  text_column: null  # the text or the tokens; a name, a.b, a number from 1, or a list to join
  label_column: null  # the label, the tags or the spans; a name, a number, or "" for none
  labels: null  # every label; needed for a pool that has none yet
  label_separator: null  # between a document's labels in one cell; null infers it
  plain_tags: false  # true takes tagging labels as they are, with no O, B- and I- added
  offsets: null  # what spans count: characters, utf16 (as doccano does) or utf8; null infers it
  sentence_column: null  # names the sentence in a table with a row for each word; null infers it
  strip_positions: false  # true drops the number after each character, as the Weibo corpus has
  split_column: null  # holds train, dev or test; null uses a column named split
  id_column: null  # names items in the results; null uses a column named id, or the texts
  topic_column: null  # groups items in the report; null uses a column named topic
  annotator_columns: []  # single annotators' labels, for oracle=crowd; * is a wildcard
  guess_column: null  # another model's label for each text: a hint, and never gold
  guess_confidence_column: null  # how sure that model was, from 0 to 1
  label_names: null  # labels in plain words, as in {pos: positive, neg: negative}
  split_seed: 0  # draws the splits that the files do not give
  reserve: 0.0  # share kept for oracle=abstaining and the neutrality model
  dev: 0.1  # share for the dev set, unless the files give one
  test: 0.2  # share for the test set, unless the files give one
corpus_budget:
  items: {episodes: 20}
  tokens: {episodes: 20}
