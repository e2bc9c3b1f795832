"""Which encoders a session uses, and where its images are."""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from qbc_labeling.columns import Column
from qbc_labeling.encoders import defaults
from qbc_labeling.encoders.names import Encoder, Names, as_setting
from qbc_labeling.kinds import giving
from qbc_labeling.kinds.cells import as_text
from qbc_labeling.ledger.image_folders import lost_columns, pointed_to
from qbc_labeling.settings import Settings
from qbc_plugin.errors import QbcError
from qbc_storage.location import FileLocation
from qbc_storage.store import Store, Transaction

Folder = str | os.PathLike[str]


def default_text_models(
    rows: Iterable[Sequence[object]], columns: Sequence[Column]
) -> tuple[tuple[str, ...], list[str]]:
    """Those that suit the rows' language, and any notice on the choice."""
    places = [n for n, c in enumerate(columns) if c.name in giving("embedding", [c])]
    return defaults.for_texts([" ".join(as_text(row[n]) for n in places) for row in rows])


def with_models(
    tx: Transaction, settings: Settings, embed_model: Names, image_model: Names
) -> Settings:
    """None leaves a choice as it is. The vectors of an encoder that stays are kept."""
    new = settings
    if embed_model is not None:
        if not giving("embedding", settings.columns):
            raise QbcError("Embeddings need a text column, and this session has none.")
        new = replace(new, embed_model=as_setting(embed_model))
    if image_model is not None:
        if not giving("pixels", settings.columns):
            raise QbcError("The session has no column of images; name one with --kind NAME=image.")
        new = replace(new, image_model=as_setting(image_model))
    if new != settings:
        stored = map(Encoder.parse, tx.vectors.encoders())
        tx.vectors.keep_only([str(s) for s in stored if any(e.admits(s) for e in new.encoders)])
    return new


def with_image_folder(tx: Transaction, settings: Settings, folder: Folder | None) -> Settings:
    """Images that could not be read before get another try."""
    if folder is None:
        return settings
    moved = pointed_to(settings, tx.settings.get("image_digests", {}), folder)
    for encoder in map(Encoder.parse, tx.vectors.encoders()):
        if encoder.of_images:
            tx.vectors.drop_zeros(str(encoder))
    return moved


def follow_images(store: Store, settings: Settings, hints: Sequence[Folder] = ()) -> Settings:
    """Look for lost images at the ``hints`` and beside the session, which often moves with them."""
    if not giving("pixels", settings.columns):
        return settings
    with store.read() as tx:
        known = tx.settings.get("image_digests", {})
    if not (lost := lost_columns(settings.columns, known)):
        return settings
    places = [*hints]
    if isinstance(store.location, FileLocation):
        beside = store.location.path.parent
        places += [*(beside / Path(old).name for c in lost for old in c.folders), beside]
    for place in places:
        with suppress(QbcError):
            found = pointed_to(settings, known, place)
            if not store.read_only:
                with store.write() as tx:
                    found = with_image_folder(tx, Settings.load(tx), place)
                    found.save(tx)
            return found
    return settings
