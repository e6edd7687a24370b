"""Asks a model over the chat completions API that OpenAI, Ollama, vLLM and llama.cpp share.

The servers differ in the options that they take, so the client drops or renames one that is refused, and remembers what
worked. Nothing that a server says is passed on or logged, since its errors may repeat the key or a thought.
"""

import re
from typing import Any
from urllib.parse import urlsplit

import httpx2
import msgspec

from thoughtline.access.site import is_loopback
from thoughtline.monitoring.tally import tally
from thoughtline.settings import Settings, misconfigured

MOST_TOKENS = 4096
"""The limit on an answer. A reasoning model's thinking counts against this too."""
MOST_ANSWER_BYTES = 256 * 1024
_SHORT_ANSWER_TOKENS = 500

_TOO_LONG = re.compile(rb"context[ _](?:length|size|window)|too (?:long|many tokens)|maximum model length", re.I)
_ADVICE = {
    401: "Check THOUGHTLINE_REVIEWER_KEY.",
    403: "Check THOUGHTLINE_REVIEWER_KEY.",
    404: "Check THOUGHTLINE_REVIEWER_URL, which ends in /v1, and THOUGHTLINE_REVIEWER_MODEL.",
    429: "Its rate limit or its quota is used up.",
}


class NoAnswer(Exception):
    """Its text says why, and is safe to log and to show to any caller."""


class TooLong(NoAnswer):
    """The request did not fit the model's context, but a shorter one might."""


class _Part(msgspec.Struct):
    type: str = ""
    text: str = ""


class _Message(msgspec.Struct):
    content: str | list[_Part] | None = None
    refusal: str | None = None


class _Choice(msgspec.Struct):
    message: _Message
    finish_reason: str | None = None


class _Usage(msgspec.Struct):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class _Completion(msgspec.Struct):
    choices: list[_Choice]
    usage: _Usage | None = None


class ChatClient:
    def __init__(self, settings: Settings, schema: dict[str, object]) -> None:
        """`schema` is the JSON Schema that answers should follow."""
        self._url = _endpoint(settings.reviewer_url or "")
        if not settings.reviewer_model:
            raise misconfigured("THOUGHTLINE_REVIEWER_URL needs THOUGHTLINE_REVIEWER_MODEL, the name of a model there.")
        key = (settings.reviewer_key or "").strip().removeprefix("Bearer ")
        if not (key.isascii() and key.isprintable()):
            raise misconfigured("THOUGHTLINE_REVIEWER_KEY must be one line of ASCII. Copy it again.")
        self._options: dict[str, object] = {
            "model": settings.reviewer_model.strip(),
            "temperature": 0,
            "max_tokens": MOST_TOKENS,
            "response_format": {
                "type": "json_schema",
                "json_schema": {"name": "review", "strict": True, "schema": schema},
            },
        }
        self._http = httpx2.AsyncClient(
            headers={"authorization": f"Bearer {key}"} if key else {},
            timeout=None,  # The caller limits the whole review, which also ends an answer that only trickles.
            trust_env=not is_loopback(urlsplit(self._url).hostname or ""),  # A local model needs no proxy.
        )

    async def ask(self, instructions: str, material: str) -> str:
        """The text of the model's answer. Raises `NoAnswer`."""
        messages = [{"role": "system", "content": instructions}, {"role": "user", "content": material}]
        options, is_crowded = self._options, False
        while True:
            status, body = await self._post({**options, "messages": messages})
            if status == 200:
                if not is_crowded:
                    self._options = options
                return _text_of(body)
            if status == 413 or (status in (400, 422, 500) and _TOO_LONG.search(body)):
                # vLLM and OpenAI count the longest answer against the context, so that limit goes before any text.
                fewer, is_crowded = _without(options, "max_tokens", "max_completion_tokens"), True
                if fewer == options:
                    raise TooLong("The model's context is too small. Give it 12,000 tokens or more.")
            else:
                fewer = _without_refused(options, body) if status in (400, 422) else options
                if fewer == options:
                    raise NoAnswer(
                        f"Its server answered {status}. {_ADVICE.get(status, 'See the log of that server.')}"
                    )
            options = fewer

    async def close(self) -> None:
        await self._http.aclose()

    async def _post(self, request: dict[str, Any]) -> tuple[int, bytes]:
        body = bytearray()
        try:
            async with self._http.stream("POST", self._url, json=request) as response:
                async for chunk in response.aiter_bytes():
                    body += chunk
                    if len(body) > MOST_ANSWER_BYTES:
                        raise NoAnswer(f"Its answer is over {MOST_ANSWER_BYTES} bytes.")
                return response.status_code, bytes(body)
        except httpx2.HTTPError as error:
            cause = type(error).__name__
            raise NoAnswer(f"Its server cannot be reached ({cause}). Check THOUGHTLINE_REVIEWER_URL.") from None


def _endpoint(base: str) -> str:
    """Forgives a bare host, a last slash, and the address of the endpoint itself."""
    try:
        url = httpx2.URL(base.strip())
    except httpx2.InvalidURL:
        url = httpx2.URL()
    if url.scheme not in ("http", "https") or not url.host or url.userinfo or url.query or (url.port or 0) > 65535:
        raise misconfigured(
            "THOUGHTLINE_REVIEWER_URL must be the base URL of an OpenAI-compatible API, such as "
            "http://localhost:11434/v1. A key goes in THOUGHTLINE_REVIEWER_KEY."
        )
    path = url.path.rstrip("/").removesuffix("/chat/completions") or "/v1"
    return str(url.copy_with(path=f"{path}/chat/completions"))


def _without(options: dict[str, object], *names: str) -> dict[str, object]:
    return {name: value for name, value in options.items() if name not in names}


def _without_refused(options: dict[str, object], error: bytes) -> dict[str, object]:
    """OpenAI's reasoning models take no temperature and rename the limit. Some servers take no schema."""
    if "max_tokens" in options and b"max_completion_tokens" in error:
        return _without(options, "max_tokens") | {"max_completion_tokens": MOST_TOKENS}
    error = error.replace(b"json_schema", b"response_format")
    return _without(options, *(name for name in options if name != "model" and name.encode() in error))


def _text_of(body: bytes) -> str:
    try:
        completion = msgspec.json.decode(body, type=_Completion)
        choice = completion.choices[0]
    except (ValueError, IndexError, RecursionError):
        raise NoAnswer("Its server sent no chat completion. Check THOUGHTLINE_REVIEWER_URL.") from None
    if usage := completion.usage:
        for kind, count in (("prompt", usage.prompt_tokens), ("completion", usage.completion_tokens)):
            tally.review_tokens[kind] += count if count and 0 < count < 2**31 else 0
    if choice.message.refusal or choice.finish_reason == "content_filter":
        raise NoAnswer("The model refused.")
    if choice.finish_reason == "length":
        # A short answer that is cut off was crowded out by material that only just fitted.
        is_crowded = usage is not None and (usage.completion_tokens or 0) < _SHORT_ANSWER_TOKENS
        raise (TooLong if is_crowded else NoAnswer)("The model ran out of tokens before it had answered.")
    content = choice.message.content or ""
    return content if isinstance(content, str) else "".join(part.text for part in content if part.type == "text")
