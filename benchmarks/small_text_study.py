"""The study in sweep.py, as a small-text user would script it: same splits, vectors and model."""

import numpy as np
import small_text as st
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score

from alsweep.data.documents import SentencePolarity
from alsweep.utils.downloads import data_folder


def main() -> None:
    corpus = SentencePolarity(path=data_folder() / "sentence_polarity", reserve=0.4).load()
    vectorizer = TfidfVectorizer(min_df=3, sublinear_tf=True)
    vectorizer.fit(item.text for item in corpus.splits["pool"])
    pool, dev, test = (
        st.SklearnDataset(
            vectorizer.transform(item.text for item in items),
            corpus.label_ids(item.labels for item in items).copy(),
            target_labels=np.arange(2),
        )
        for items in (corpus.splits[split] for split in ("pool", "dev", "test"))
    )
    factory = st.SklearnClassifierFactory(LogisticRegression(C=10, max_iter=1000), 2)
    for strategy in (st.RandomSampling, st.LeastConfidence, st.BreakingTies):
        for seed in range(10):
            np.random.seed(seed)
            learner = st.PoolBasedActiveLearner(factory, strategy(), pool)
            first = st.random_initialization(pool, n_samples=50)
            learner.initialize_data(first, pool.y[first])
            for episode in range(25):
                if episode:
                    learner.update(pool.y[learner.query(num_samples=50)])
                scores = (
                    f1_score(s.y, learner.classifier.predict(s), average="macro")
                    for s in (dev, test)
                )
                print(strategy.__name__, seed, episode, *scores)


if __name__ == "__main__":
    main()
