"""What a text model's makers specify about its input, whichever library runs it."""

import re

from qbc_labeling.encoders.files import ModelFiles

MOST_TOKENS = 256
_MOST_CHARACTERS = 16 * MOST_TOKENS  # spares the tokenizer text that would be cut anyway
# These models need a prefix, and say so only in their descriptions.
_E5 = re.compile(r"(?i)(?:^|[\\/_-])e5[-_](?:small|base|large)(?!.*instruct)")


def shortened(text: str) -> str:
    return text[:_MOST_CHARACTERS].encode(errors="replace").decode()


def prompt_of(model: str, files: ModelFiles) -> str:
    """What goes before each text."""
    settings = files.settings("config_sentence_transformers.json")
    prompts = {name.lower(): prompt for name, prompt in (settings.get("prompts") or {}).items()}
    default = (settings.get("default_prompt_name") or "").lower()
    if prompt := prompts.get("classification") or prompts.get(default):
        return str(prompt)
    origin = files.settings("config.json").get("_name_or_path") or ""
    return "query: " if _E5.search(model) or _E5.search(origin) else ""


def most_tokens(files: ModelFiles) -> int:
    limits = (
        files.settings("sentence_bert_config.json").get("max_seq_length"),
        files.settings("tokenizer_config.json").get("model_max_length"),
        files.settings("config.json").get("max_position_embeddings"),
    )
    return int(min([MOST_TOKENS, *(limit for limit in limits if limit and limit > 0)]))
