from random import Random

import pytest

from qbc_labeling.loop.updates import Update


@pytest.mark.parametrize("words_tell", [True, False])
async def test_embeddings_are_advised_only_where_words_teach_little(
    open_app, session, truth, words_tell
):
    random = Random(0)
    for _ in range(80):
        item = session.next()
        session.label(item, truth[item.row] if words_tell else random.choice(truth))
    session.retrain()
    async with open_app(session, size=(200, 30)) as person:
        person.app.labeling.follow_rounds(Update("finished"))
        await person.settle()
        assert ("embeddings would probably help" in person.text) != words_tell
        assert ("--embed`" in person.text) != words_tell
