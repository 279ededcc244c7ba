"""Whose the named corpora are."""

CREDITS = {
    "aurc": "AURC, by Trautmann, Daxenberger, Stab, Schütze and Gurevych (2020): "
    "Fine-Grained Argument Unit Recognition and Classification.",
    "wnut17": "WNUT 2017 (CC BY 4.0), by Derczynski, Nichols, van Erp and Limsopatham (2017): "
    "Results of the WNUT2017 Shared Task on Novel and Emerging Entity Recognition.",
    "imdb": "IMDB reviews, by Maas, Daly, Pham, Huang, Ng and Potts (2011): "
    "Learning Word Vectors for Sentiment Analysis.",
    "review_polarity": "Review polarity 2.0, by Pang and Lee (2004): A Sentimental Education.",
    "sentence_polarity": "Sentence polarity 1.0, by Pang and Lee (2005): Seeing Stars.",
    "sraa": "SRAA (simulated/real aviation/auto Usenet posts), gathered by Andrew McCallum.",
    "hotel_reviews": "Hotel Reviews, by Datafiniti.",
    "movie_plots": "Wikipedia Movie Plots, by Wikipedia's authors, compiled by J. Robischon.",
    "trec": "TREC questions, by Li and Roth (2002): Learning Question Classifiers.",
    "ag_news": "AG News (non-commercial use only), gathered by Antonio Gulli and compiled by "
    "Zhang, Zhao and LeCun (2015): Character-level Convolutional Networks for Text Classification.",
    "banking77": "Banking77 (CC BY 4.0), by Casanueva, Temčinas, Gerz, Henderson and Vulić (2020): "
    "Efficient Intent Detection with Dual Sentence Encoders.",
    "goemotions": "GoEmotions (Apache 2.0), by Demszky, Movshovitz-Attias, Ko, Cowen, Nemade and "
    "Ravi (2020): GoEmotions: A Dataset of Fine-Grained Emotions.",
}
