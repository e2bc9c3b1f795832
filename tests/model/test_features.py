import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.decomposition import PCA
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import normalize

from qbc_labeling import CommitteeClassifier
from qbc_labeling.columns import Column
from qbc_labeling.model.featurizer import Featurizer
from qbc_labeling.model.ngrams import Ngrams, share_to_read
from qbc_labeling.model.text_views import NgramViews
from qbc_plugin import QbcError


def similarities(unit, texts):
    rows = Ngrams(unit).fit(texts).transform(texts)
    return (rows @ rows.T).toarray()


def test_words_are_weighted_as_scikit_learn_weighs_them():
    texts = ["the cat sat", "the cat the cat", "a dog sat down", "cat"]
    peer = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True, token_pattern=r"\w+")
    rows = peer.fit_transform([f"START {text}" for text in texts])
    np.testing.assert_allclose(similarities("words", texts), (rows @ rows.T).toarray(), atol=1e-6)


@pytest.mark.parametrize("unit", ["words", "characters"])
@pytest.mark.parametrize(
    "texts",
    [
        ["我喜欢这部电影", "这部电影很好看", "明天会下雨"],
        ["ผมชอบกินข้าวผัด", "ข้าวผัดอร่อย", "วันนี้ฝนตก"],
        ["Отличный ФИЛЬМ", "скучный фильм", "завтра дождь"],
        ["यह किताब अच्छी है", "नई किताब", "कल बारिश होगी"],
        ["good 👍👍", "fine👍👍 ", "bad"],
    ],
)
def test_any_script(unit, texts):
    alike = similarities(unit, texts)
    assert alike[0, 1] > alike[0, 2] + 0.01


def test_case_spacing_and_composition_make_no_difference():
    assert similarities("characters", ["Café  noir", "cafe\u0301\nNOIR"])[0, 1] == pytest.approx(1)


@settings(max_examples=12)
@given(st.sampled_from(["words", "characters"]), st.lists(st.text(st.characters()), max_size=5))
def test_a_row_does_not_depend_on_its_batch(unit, texts):
    texts = [*texts, "\x02\ud800\x00", ""]
    grams = Ngrams(unit).fit(texts)
    alone = np.vstack([grams.transform([text]).toarray() for text in texts])
    np.testing.assert_allclose(grams.transform(texts).toarray(), alone, atol=1e-6)


def test_thousands_of_short_texts_each_keep_their_own_row():
    texts = ["a", "b", "c"] * 1500
    grams = Ngrams("words").fit(texts[:3])
    expected = np.tile(grams.transform(texts[:3]).toarray(), (1500, 1))
    np.testing.assert_array_equal(grams.transform(texts).toarray(), expected)


COLUMNS = [
    Column("amount", kind="number"),
    Column("shop", kind="category"),
    Column("day", kind="date"),
    Column("title"),
    Column("body"),
    Column("note", role="show"),
]


def mixed_frame(size=160):
    rng = np.random.default_rng(0)
    words = ["red", "green", "blue", "black", ""]
    return pd.DataFrame(
        {
            "amount": np.where(rng.random(size) < 0.3, np.nan, rng.lognormal(size=size, sigma=3)),
            "shop": rng.choice(np.array(["north", "south", None]), size),
            "day": rng.integers(18_000, 20_000, size).astype(float),
            "title": rng.choice(words, size),
            "body": rng.choice(words, size),
        }
    )


def pipeline(columns=COLUMNS):
    return make_pipeline(Featurizer(columns), CommitteeClassifier())


@pytest.mark.parametrize(
    "rule",
    [
        lambda frame: frame["amount"] > 1,
        lambda frame: frame["amount"].isna(),
        lambda frame: frame["shop"].isna(),
        lambda frame: (frame["day"] + 3) % 7 >= 5,
        lambda frame: frame["title"] == "red",
        lambda frame: (frame["body"] == "red") | (frame["shop"] == "north"),
    ],
    ids=["number", "gap", "missing category", "weekend", "one text of two", "text or category"],
)
def test_every_kind_of_column_is_learned(rule):
    frame = mixed_frame()
    y = rule(frame).to_numpy()
    assert pipeline().fit(frame[:100], y[:100]).score(frame[100:], y[100:]) > 0.92


def test_values_never_seen_still_get_a_prediction():
    frame = mixed_frame(40)
    model = pipeline().fit(frame, frame["title"] == "red")
    new = pd.DataFrame([[1e300, "east", np.nan, "red", "未知"]], columns=frame.columns)
    assert np.isfinite(model.predict_proba(new)).all()
    assert model.predict(new[:0]).shape == (0,)
    with pytest.raises(QbcError, match="whole pipeline"):
        model[-1].predict(np.zeros((1, 5)))


@pytest.mark.parametrize("columns", [[], [Column("title")], [Column("amount", kind="number")]])
def test_nothing_to_learn_from_gives_the_commoner_class(columns):
    frame = pd.DataFrame({"title": [""] * 60, "amount": np.nan})
    assert not pipeline(columns).fit(frame, np.arange(60) < 9).predict(frame).any()


@pytest.mark.parametrize(
    ("lengths", "share"), [([9000] * 4, 1), ([9000] + [30] * 49, 1), ([240] * 50, 1 / 16)]
)
def test_only_a_row_of_many_long_texts_is_read_in_part(lengths, share):
    assert share_to_read([["x" * length] * 2 for length in lengths]) == share


def test_topics_are_the_principal_components_in_single_precision():
    rng = np.random.default_rng(0)
    words = [[f"w{n % 3}x{w}" for w in rng.zipf(1.5, 12)] for n in range(300)]
    ngrams = Ngrams("words").fit_transform([*map(" ".join, words)])
    views = NgramViews(ngrams, pooled=True, topics=2).transform(ngrams)
    assert {view.dtype for view in views.values()} == {np.dtype("float32")}
    exact = normalize(PCA(2, svd_solver="full").fit_transform(ngrams.toarray()))
    np.testing.assert_allclose(views["topics"] @ views["topics"].T, exact @ exact.T, atol=0.02)


def test_ngrams_of_the_same_texts_share_their_axes():
    texts = [" ".join(f"w{n}x{w}" for w in range(30)) for n in range(20)]
    ngrams = Ngrams("words").fit_transform(texts)
    views = NgramViews(ngrams, pooled=False)
    assert len(views.axes) <= 21 < 1000 < ngrams.shape[1]
    topics = views.transform(ngrams)["topics"]
    np.testing.assert_allclose((topics @ topics.T)[0, 1:], -1 / 19, atol=0.02)
