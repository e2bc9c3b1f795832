"""From an import plan to a new session."""

from qbc_labeling.classes import create_classes
from qbc_labeling.planning import ImportPlan
from qbc_labeling.settings import Settings
from qbc_labeling.states import import_labels
from qbc_storage.creating import create_store
from qbc_storage.location import Where


def create_session(where: Where, plan: ImportPlan, *, force: bool = False) -> None:
    plan.check()
    features = [place for place, column in enumerate(plan.columns) if column.role == "feature"]
    finder = plan.class_finder()
    firsts: dict[str, int] = {}
    names: list[str | None] = []
    with create_store(where, force=force) as tx:
        for batch in plan.source.batches():
            keys = (repr([row[place] for place in features]) for row in batch)
            tx.items.append(
                batch, [firsts.setdefault(k, n) for n, k in enumerate(keys, len(names))]
            )
            names += map(finder.name_of, plan.label_cells(batch))
        Settings(plan.source.title, tuple(plan.columns), plan.options.seed).save(tx)
        classes = [*plan.declared.items(), *((name, "") for name in finder.found)]
        ids = {stored.name: stored.id for stored in create_classes(tx, classes)}
        import_labels(tx, {row: ids[name] for row, name in enumerate(names) if name is not None})
