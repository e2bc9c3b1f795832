"""The step of a model between parsed rows and the committee."""

from collections.abc import Sequence
from typing import Any, Self

import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from qbc_labeling.columns import Column
from qbc_labeling.model.embedding import EncoderKeys, Vectors, encode_frame
from qbc_labeling.model.ridge import one_thread
from qbc_labeling.model.space import FIT_ROWS, FrameSpace
from qbc_labeling.model.tag_votes import TagVoteViews
from qbc_labeling.model.views import Views, sample_of
from qbc_labeling.model.vote_table import VoteTable
from qbc_labeling.model.vote_views import VoteViews


class Featurizer(TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[misc,call-arg]
    """Turns the frame that CellParser gives into the views that CommitteeClassifier reads.

    It reads no label, so fit it on the whole pool. It runs the encoders in ``embed_model`` too.
    """

    votes_: VoteViews | TagVoteViews | None = None  # a session with voters sets it

    def __init__(self, columns: Sequence[Column], embed_model: EncoderKeys = None) -> None:
        self.columns = columns
        self.embed_model = embed_model

    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        sample = X.iloc[sample_of(len(X), FIT_ROWS)]
        self.space_ = FrameSpace(self.columns, sample, self._vectors(sample))
        return self

    def transform(self, X: pd.DataFrame) -> Views:
        check_is_fitted(self)
        vectors = self._vectors(X)
        with one_thread():
            views = self.space_.transform(X, vectors)
        if self.votes_ is None:
            return views
        features, table = VoteTable.split_from(X)
        return Views(views.matrices | self.votes_.transform(features, views, table))

    def _vectors(self, frame: pd.DataFrame) -> Vectors:
        return encode_frame(self.embed_model, frame, self.columns)
