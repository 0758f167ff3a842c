"""Writes a spaCy model's word vectors as a binary word2vec file, for the Kim recipes.

python benchmarks spacy_vectors EN_CORE_WEB_LG/vocab vectors.bin
"""

import sys

from spacy.vocab import Vocab

vocab = Vocab().from_disk(sys.argv[1])
rows = sorted((row, vocab.strings[key]) for key, row in vocab.vectors.key2row.items())
rows = [(row, word) for row, word in rows if word.split() == [word]]
with open(sys.argv[2], "xb") as file:
    file.write(f"{len(rows)} {vocab.vectors_length}\n".encode())
    for row, word in rows:
        file.write(word.encode() + b" " + vocab.vectors.data[row].astype("<f4").tobytes() + b"\n")
