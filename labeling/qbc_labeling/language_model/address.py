"""Where a server is and the key to it, and how to speak of them without showing a secret."""

import os
from urllib.parse import parse_qsl, unquote, urlsplit

from qbc_plugin.errors import QbcError

KEY_VARIABLE, URL_VARIABLE = "OPENAI_API_KEY", "OPENAI_BASE_URL"
OPENAI_URL = "https://api.openai.com/v1"
_SHORTEST_KEY = 8  # shorter parts of a URL, such as v1, are ordinary words


class Address:
    def __init__(self, url: str | None = None) -> None:
        # An empty URL is a script's unset variable, and must not send the rows to the default.
        url = os.environ.get(URL_VARIABLE, OPENAI_URL) if url is None else url
        try:
            parts = urlsplit(url.strip())
            fits = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            fits = False
        if not fits or not url.strip().isprintable():
            raise QbcError("The server's URL cannot be read; write it as http://localhost:8000/v1.")
        self.key = os.environ.get(KEY_VARIABLE, "").strip()
        if not (self.key.isascii() and self.key.isprintable()):
            raise QbcError(f"{KEY_VARIABLE} holds a character that no key has; set it again.")
        self.url = parts._replace(query="", fragment="").geturl()
        self.query = dict(parse_qsl(parts.query))
        self.host = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"  # safe to show
        others = [self.key, parts.username or "", *parts.path.split("/"), *self.query.values()]
        secrets = [parts.password, parts.query, *(s for s in others if len(s) >= _SHORTEST_KEY)]
        self._secrets = {form for secret in secrets if secret for form in (secret, unquote(secret))}

    def check_key(self) -> None:
        """Other servers may need none, but OpenAI would get a row only to refuse it."""
        if not self.key and OPENAI_URL.startswith(f"{self.host}/"):
            raise QbcError(f"{self.host} needs a key; set {KEY_VARIABLE}, or name another server.")

    def quote(self, said: object, most: int = 200) -> str:
        """A server's words in one short line. Some repeat the key or the URL that they got."""
        text = str(said)
        for secret in sorted(self._secrets, key=len, reverse=True):
            text = text.replace(secret, "***")
        text = " ".join(text.split())
        return text if len(text) <= most else text[: most - 1] + "…"
