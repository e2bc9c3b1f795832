"""Whether a scikit-learn estimator is one whose predictions the fast paths are known to match.

A release can add a parameter that changes how a model reads rows, as 1.10's categorical trees
did. So everything is listed that has been checked, and anything else takes the plain path. Add a
name only after reading what it does to ``predict``.
"""

from typing import Any

_ANY = "class_weight classes_ feature_names_in_ n_features_in_ random_state"
_TREE = f"""{_ANY} categorical_features ccp_alpha criterion is_categorical_ max_depth max_features
    max_leaf_nodes min_impurity_decrease min_samples_leaf min_samples_split
    min_weight_fraction_leaf monotonic_cst n_classes_ n_outputs_"""

TREE = frozenset(f"{_TREE} max_features_ splitter tree_".split())
FOREST = frozenset(
    f"""{_TREE} bootstrap estimator estimator_ estimator_params estimators_ max_samples
    member_weights_ n_estimators n_jobs oob_decision_function_ oob_score oob_score_ verbose
    warm_start""".split()
)
LINEAR = frozenset(
    f"""{_ANY} C alpha average coef_ copy_X dual early_stopping epsilon eta0 fit_intercept
    intercept_ intercept_scaling l1_ratio learning_rate loss max_iter multi_class n_iter_
    n_iter_no_change n_jobs penalty positive power_t shuffle solver solver_ t_ tol
    validation_fraction verbose warm_start""".split()
)
_NODE = frozenset(
    """feature impurity left_cat_bitset left_child missing_go_to_left n_node_samples right_child
    split_kind threshold weighted_n_node_samples""".split()  # noqa: SIM905
)


def is_familiar(estimator: Any, names: frozenset[str]) -> bool:
    """Whether it has only parameters and fitted attributes among ``names``, and no categories."""
    state = vars(estimator)
    others = state.keys() - names
    return all(name[0] == "_" for name in others) and state.get("is_categorical_") is None


def has_familiar_nodes(tree: Any) -> bool:
    """Whether a ``tree_`` stores nothing new, so that its thresholds say where a row goes."""
    return _NODE.issuperset(tree.__getstate__()["nodes"].dtype.names)
