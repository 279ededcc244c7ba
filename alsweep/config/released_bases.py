"""What a built-in's base classes add to the version of a user's subclass.

Release 1 hashed one entry for each of them. Those entries are fixed here, so that our classes can
be rearranged without giving users' runs new ids.
"""

# By the number of its bases that were ours, and that were the standard library's.
_BUILT_INS = {
    (1, 0): "DemoDocuments DynamicAal Random RandomCheapest",
    (1, 1): "Abstaining Agreement Bald ClusterDiversity ClusterRandom ClusterRepresentative "
    "Items Mlp Mnlp Prefix Target Tokens Transformer Uncertainty",
    (2, 0): "BatchRank File SubinstanceGreedy",
    (2, 1): "BilstmCrf Crowd Entropy Fasttext Glove HotelReviews Human Imdb LeastConfidence "
    "LinCrf Margin MoviePlots Noisy ReviewPolarity SentencePolarity Sraa StaticAal "
    "Word2vec",
    (3, 0): "SubinstanceLp",
    (3, 1): "Agglomerative BilstmCnnCrf Dbscan Kmeans",
    (4, 1): "ClusterEntropy ClusterLeastConfidence ClusterMargin Replay",
}


def released_bases(built_in: type) -> list[str | None]:
    for (ours, standard), names in _BUILT_INS.items():
        if built_in.__name__ in names.split():
            return [*["1"] * ours, *[None] * standard]
    return []
