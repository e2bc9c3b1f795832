"""Chat requests through the official client, and its errors as sentences."""

from contextlib import suppress
from typing import Any, NamedTuple, Self, cast

from qbc_labeling.language_model.address import KEY_VARIABLE, Address
from qbc_labeling.language_model.prompt import Message
from qbc_plugin.errors import QbcError
from qbc_storage.phrases import short_list

try:
    import openai
except ImportError:
    raise QbcError(
        "Asking a language model needs the openai package; install qbc with its `ask` extra."
    ) from None

RETRIES = 7  # the client waits as long as Retry-After says, or else 30 seconds in all


class Reply(NamedTuple):
    text: str
    cut: bool  # by the limit on tokens
    tokens_in: int
    tokens_out: int


class RefusedError(QbcError):
    """The server will not take this request. That may be for the row's sake, or hold for all."""


class Server:
    def __init__(self, address: Address, model: str, max_tokens: int | None = None) -> None:
        self.address, self._model = address, model
        self._offered: list[str] = []
        self._options: dict[str, Any] = {"temperature": 0}
        if max_tokens:
            self._options["max_tokens"] = max_tokens

    async def __aenter__(self) -> Self:
        """Ask for the models first, which shows a wrong address without the wait for retries."""
        self._client = openai.AsyncOpenAI(
            base_url=self.address.url,
            default_query=self.address.query,
            api_key=self.address.key or "none",  # the client wants one, and a local server does not
            max_retries=RETRIES,
            # The rows go to the host that the user was told of, and to no other.
            http_client=openai.DefaultAsyncHttpxClient(follow_redirects=False),
        )
        try:
            # Not every server has such a list.
            with suppress(openai.APIStatusError, LookupError, TypeError, ValueError):
                listed = await self._client.with_options(max_retries=1).get(
                    "/models", cast_to=object
                )
                self._offered = [str(model["id"]) for model in cast(Any, listed)["data"]]
        except openai.APIConnectionError as error:
            await self._client.close()
            raise self._explained(error) from None
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._client.close()

    async def reply(self, messages: list[Message]) -> Reply:
        options = dict(self._options)
        try:
            completion = await self._client.chat.completions.create(
                model=self._model, messages=cast(Any, messages), **options
            )
            choice, usage = completion.choices[0], completion.usage
            tokens = [
                int(getattr(usage, f"{end}_tokens", 0) or 0) for end in ("prompt", "completion")
            ]
            return Reply(_text(choice.message.content), choice.finish_reason == "length", *tokens)
        except openai.APIError as error:
            if not isinstance(error, openai.BadRequestError) or not self._adapt(error, options):
                raise self._explained(error) from None
        except (AttributeError, LookupError, TypeError, ValueError):  # the client checks no reply
            raise RefusedError(
                f"What {self.address.host} sent is no chat completion; check that the URL is "
                "that of its API, which mostly ends in /v1."
            ) from None
        return await self.reply(messages)

    def _adapt(self, error: openai.BadRequestError, sent: dict[str, Any]) -> bool:
        """OpenAI's reasoning models take no temperature, and have another name for the limit."""
        if "max_tokens" in sent and "max_completion_tokens" in error.message:
            self._options.pop("max_tokens", None)
            self._options["max_completion_tokens"] = sent["max_tokens"]
        elif "temperature" in sent and "temperature" in error.message:
            self._options.pop("temperature", None)
        else:
            return False
        return True

    def _explained(self, error: openai.APIError) -> QbcError:
        host, quote = self.address.host, self.address.quote
        if not isinstance(error, openai.APIStatusError):
            cause = quote(error.__cause__ or "") or error.message.rstrip(".")
            return QbcError(
                f"Cannot reach {host} ({cause}); check the URL, and that it is running."
            )
        status, body = error.status_code, error.body
        words = body.get("message") or body.get("detail") if isinstance(body, dict) else body
        said = f"{status}: {quote(words or body).rstrip('.')}" if body else str(status)
        if status == 401:  # not quoted, since its words may hold a part of the key
            fault = "refuses the key; check" if self.address.key else "wants a key; set"
            return QbcError(f"{host} {fault} {KEY_VARIABLE}.")
        if status == 404:
            remedy = "check the name, and that the URL is that of its API, which mostly ends in /v1"
            if self._offered and self._model not in self._offered:
                remedy = f"it offers {quote(short_list(self._offered), 500)}"
            return QbcError(f"{host} has no model {self._model!r} ({said}); {remedy}.")
        if status == 429:
            return QbcError(
                f"{host} still limits requests ({said}); go on later, or with fewer jobs."
            )
        if status < 400:
            return QbcError(f"{host} points to another address ({status}); give that URL instead.")
        if status in (400, 413, 422):
            return RefusedError(f"{host} refuses the request for {self._model!r} ({said}).")
        return QbcError(
            f"{host} could not answer for {self._model!r} ({said}); see to that, and try again."
        )


def _text(content: Any) -> str:
    """Some servers give a list of parts, with the model's reasoning in a part of its own."""
    if isinstance(content, list):
        return "".join(part["text"] for part in content if part["type"] == "text")
    return "" if content is None else str(content)
