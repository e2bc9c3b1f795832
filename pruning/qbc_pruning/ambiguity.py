"""The logistic ambiguity of a growing committee."""

import numpy as np

from qbc_pruning.outputs import Floats, Outputs


class ExactAmbiguity:
    def __init__(self, outputs: Outputs) -> None:
        self.outputs, self.total, self.members = outputs, outputs.zeros(), list[int]()
        if outputs.proba is None:
            self.own = np.full(outputs.n_members, np.log(np.e + outputs.n_classes - 1))
        else:
            self.own = np.array([np.log(np.exp(p).sum(axis=1)).mean() for p in outputs.proba])

    def add(self, member: int) -> None:
        self.outputs.add_to(self.total, member)
        self.members.append(member)

    def with_each(self) -> Floats:
        size = len(self.members) + 1
        base = np.exp(self.total / size)
        if self.outputs.proba is None:
            table = np.log(base.sum(axis=1, keepdims=True) + base * np.expm1(1 / size))
            blended = self.outputs.mean_at_votes(table)
        else:
            base = base.astype(self.outputs.proba.dtype)
            blended = np.array(
                [np.log(np.vecdot(base, np.exp(p / size))).mean() for p in self.outputs.proba]
            )
        return np.asarray((self.own[self.members].sum() + self.own) / size - blended)
