"""The members that a committee starts with, before it is pruned."""

from qbc_labeling.model.encoder_shares import SharedKernel, SharedRidge
from qbc_labeling.model.kernel_models import KernelRidge, LinearRidge
from qbc_labeling.model.text_views import BY_ENCODER
from qbc_labeling.model.training_set import Model
from qbc_labeling.model.tree_models import BaggedTree, ExtraTrees
from qbc_labeling.model.views import Views

BAGGED_TREES = 25


def bagged_trees() -> dict[str, Model]:
    return {f"tree {number + 1}": BaggedTree(number) for number in range(BAGGED_TREES)}


def mixed(views: Views) -> dict[str, Model]:
    """Unfitted models, by name: each one whose views are there."""
    trees: dict[str, Model] = {"extra trees": ExtraTrees()} if views.has(["blend"]) else {}
    ridges: dict[str, LinearRidge | KernelRidge] = {
        "additive": LinearRidge({"steps": 1}, 1.0),
        "linear": LinearRidge({"white": 1}, 0.1),
        "gradient kernel": KernelRidge("blend", "exponential", 0.5, 0.01, "gradient"),
        "within-class kernel": KernelRidge("principal", "gaussian", 0.3, 0.03, "within class"),
        "clusters": LinearRidge({"clusters": 1}, 0.1),
        "neighbours": KernelRidge("smoothed", "exponential", 0.5, 0.01),
        "n-grams": _text({"ngrams": 1}, 0.1),
        "topics": _text({"topics": 1}, 1.0),
        "topic kernel": KernelRidge("topics", "gaussian", 0.5, 0.1),
        "n-grams and neighbours": _text({"ngrams": 0.7, "near topics": 0.3}, 0.2),
        "embedding": _text({"meaning": 1}, 0.5),
        "embedding kernel": KernelRidge("meaning", "gaussian", 0.5, 0.1),
        "n-grams and embedding": _text({"ngrams": 0.5, "meaning": 0.5}, 0.2),
        "embedding neighbours": _text({"meaning": 0.6, "near meaning": 0.4}, 0.5),
        "columns and n-grams": LinearRidge({"steps": 0.4, "ngrams": 0.4, "topics": 0.2}, 0.2),
        "columns and embedding": LinearRidge({"steps": 0.4, "meaning": 0.6}, 0.3),
    }
    if encoders := [name for name in views.matrices if name.startswith(BY_ENCODER)]:
        ridges |= _on_several(encoders)
    return trees | {name: model for name, model in ridges.items() if views.has(model.reads())}


def _on_several(encoders: list[str]) -> dict[str, LinearRidge | KernelRidge]:
    """A member for each encoder, and in place of the usual ones, some that weigh the encoders."""
    return {
        "embedding": SharedRidge(encoders, {}, 0.5),
        "embedding kernel": SharedKernel(encoders, 0.5, 0.1),
        "n-grams and embedding": SharedRidge(encoders, {"ngrams": 0.5}, 0.2),
        "embedding neighbours": SharedRidge(encoders, {"near meaning": 0.4}, 0.5),
        **{f"embedding by {e.removeprefix(BY_ENCODER)}": _text({e: 1}, 0.5) for e in encoders},
    }


def _text(shares: dict[str, float], ridge: float) -> LinearRidge:
    return LinearRidge(shares, ridge, even=True)
