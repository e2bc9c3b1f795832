"""A text model of a few words, written as ONNX's protocol buffers so as to need no library."""

import json

import numpy as np

WORDS = ["[UNK]", "a", "b", "c", "query", ":"]
TOKENS = np.eye(len(WORDS), dtype="<f4")
POSITIONS = 0.001 * np.arange(600, dtype="<f4")[:, None] * np.ones(len(WORDS), "<f4")


def _varint(number):
    return bytes([number & 127 | 128]) + _varint(number >> 7) if number > 127 else bytes([number])


def _message(*fields):
    """Each field is its number, and a whole number, a string or bytes."""
    parts = []
    for number, value in fields:
        if isinstance(value, int):
            parts += [_varint(number << 3), _varint(value)]
        else:
            content = value.encode() if isinstance(value, str) else value
            parts += [_varint(number << 3 | 2), _varint(len(content)), content]
    return b"".join(parts)


def _port(name, element_type):
    return _message((1, name), (2, _message((1, _message((1, element_type))))))


def _node(operation, first, second, output):
    return 1, _message((1, first), (1, second), (2, output), (4, operation))


def _weights(name, values, outside=None):
    data = [(9, values.tobytes())]
    if outside:
        outside.write_bytes(values.tobytes())
        data = [(13, _message((1, "location"), (2, outside.name))), (14, 1)]
    return 5, _message(*((1, size) for size in values.shape), (2, 1), (8, name), *data)


def write_model(folder, *, positions=False, outside=False, **settings):
    """A token's state is its one-hot vector. ``settings`` are JSON files, by their stems."""
    (folder / "onnx").mkdir(parents=True)
    graph = [
        _node("Gather", "tokens", "input_ids", "words" if positions else "states"),
        _weights("tokens", TOKENS, outside and folder / "onnx" / "model.onnx_data"),
        (11, _port("input_ids", 7)),
        (12, _port("states", 1)),
    ]
    if positions:
        graph += [
            _node("Gather", "positions", "position_ids", "places"),
            _node("Add", "words", "places", "states"),
            _weights("positions", POSITIONS),
            (11, _port("position_ids", 7)),
        ]
    network = _message((1, 8), (7, _message((2, "tiny"), *graph)), (8, _message((2, 13))))
    (folder / "onnx" / "model.onnx").write_bytes(network)
    vocabulary = {word: number for number, word in enumerate(WORDS)}
    tokenizer = dict.fromkeys(("padding", "normalizer", "post_processor", "decoder")) | {
        "version": "1.0",
        "truncation": {
            "direction": "Right",
            "max_length": 128,
            "strategy": "LongestFirst",
            "stride": 0,
        },
        "added_tokens": [],
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "model": {
            "type": "WordPiece",
            "vocab": vocabulary,
            "unk_token": "[UNK]",
            "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 100,
        },
    }
    for stem, content in ({"tokenizer": tokenizer, "config": {}} | settings).items():
        path = folder / ("1_Pooling/config.json" if stem == "pooling" else f"{stem}.json")
        path.parent.mkdir(exist_ok=True)
        path.write_text(json.dumps(content))
    return folder
