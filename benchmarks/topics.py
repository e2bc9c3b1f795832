"""How well the topics match the true classes, beside k-means on the same TF-IDF."""

import tempfile
import time
from pathlib import Path

import numpy as np
from sklearn.cluster import KMeans
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import adjusted_mutual_info_score

from benchmarks.common import parser, path_of, print_table, read
from qbc_labeling import Session
from qbc_labeling.learners.pool import StoredPool
from qbc_labeling.learners.pool_features import PoolFeatures

SETS = ["banking77", "ag-news-test", "trec", "pendigits"]


def peer_features(session, frame):
    """qbc's own TF-IDF and scikit-learn's, or for a table qbc's scaled columns."""
    views = PoolFeatures(StoredPool(session.store), embedded=False).of(np.arange(len(frame)))
    if not views.has(["ngrams"]):
        return [views.matrices["blend"], None]
    return [views.matrices["ngrams"], TfidfVectorizer().fit_transform(frame["text"])]


def k_means_scores(features, count, labels, seeds):
    if features is None:
        return ""
    found = (KMeans(count, random_state=seed).fit_predict(features) for seed in range(seeds))
    scores = [adjusted_mutual_info_score(labels, groups) for groups in found]
    return f"{np.mean(scores):.3f} (best {max(scores):.3f})"


def measure(data, name, seeds):
    frame, labels = read(data, name)
    with (
        tempfile.TemporaryDirectory() as folder,
        Session.create(Path(folder, "s.qbc"), path_of(data, name), ignore="label") as session,
    ):
        features = peer_features(session, frame)
        for asked in (len(set(labels)), None):
            start = time.process_time()
            topics = session.browse.topics(asked)
            seconds = time.process_time() - start
            groups = np.full(len(labels), -1)
            for number, topic in enumerate(topics):
                groups[list(topic.rows)] = number
            yield [
                name,
                f"{len(topics)}{'' if asked else ' (default)'}",
                f"{adjusted_mutual_info_score(labels, groups):.3f}",
                *(k_means_scores(each, len(topics), labels, seeds) for each in features),
                f"{seconds:.0f}",
            ]


def main():
    options = parser(__doc__)
    options.add_argument("--sets", nargs="+", default=SETS)
    options.add_argument("--seeds", type=int, default=3, help="for k-means")
    given = options.parse_args()
    header = ["set", "groups", "qbc", "k-means, same features", "k-means, words", "qbc's CPU s"]
    print_table(header, [r for name in given.sets for r in measure(given.data, name, given.seeds)])


if __name__ == "__main__":
    main()
