"""The encoders that a user gets without naming any. docs/benchmarks.md has the measurements."""

from collections.abc import Sequence

from qbc_labeling.encoders import names

IMAGES = "facebook/dinov2-small"
# The first is far better at sentiment, and the second at subjects and intents.
ENGLISH = ("intfloat/e5-small-v2", "sentence-transformers/all-MiniLM-L6-v2")
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
LIGHT = "Xenova/all-MiniLM-L6-v2"  # for ONNX Runtime

_TEXTS_READ, _CHARACTERS_READ = 320, 200
_TEXTS_AT_ONCE = 8  # one short text says too little of its language
_MOSTLY = 0.75


def for_texts(texts: Sequence[str]) -> tuple[tuple[str, ...], list[str]]:
    """The models that suit these texts and what is installed, and any notice on the choice."""
    english = is_english(texts)
    if "torch" not in names.runtimes():
        advice = (
            f"The text does not look English, and {LIGHT} knows no other language; install qbc's "
            f"`torch` extra, and pass --embed-model {MULTILINGUAL}."
        )
        return (LIGHT,), [] if english else [advice]
    if english:
        return ENGLISH, []
    return (MULTILINGUAL,), [f"The text does not look English, so {MULTILINGUAL} will embed it."]


def is_english(texts: Sequence[str]) -> bool:
    import chardet

    filled = [text[:_CHARACTERS_READ] for text in texts if text.strip()]
    some = filled[:: len(filled) // _TEXTS_READ + 1]
    groups = [" ".join(some[n : n + _TEXTS_AT_ONCE]) for n in range(0, len(some), _TEXTS_AT_ONCE)]
    languages = [chardet.detect(group.encode(errors="replace"))["language"] for group in groups]
    return sum(language in ("en", None) for language in languages) >= _MOSTLY * len(languages)
