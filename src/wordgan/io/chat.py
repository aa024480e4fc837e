"""Conversations in the chat formats of OpenAI (`role`, `content`) and ShareGPT (`from`, `value`)."""

from collections.abc import Iterator, Mapping
from typing import Any

_USER_ROLES = ("user", "human")
_ASSISTANT_ROLES = ("assistant", "gpt", "model", "bot")


def is_conversation(value: object) -> bool:
    """Return whether `value` is a list of messages with at least one from the assistant."""
    return isinstance(value, list) and any(_get_role(message) in _ASSISTANT_ROLES for message in value)


def find_messages(item: Mapping[Any, Any]) -> list[Any]:
    """Return the conversation in `item`, preferably under "messages", or an empty list."""
    values: list[Any] = [item.get("messages"), *item.values()]
    return next((value for value in values if is_conversation(value)), [])


def iterate_replies(item: Mapping[Any, Any]) -> Iterator[dict[Any, Any]]:
    """Yield each assistant message as "text", with the user's last message as "prompt".

    The other keys of `item` are repeated in each row. A conversation without a reply gives one blank row.
    """
    messages = find_messages(item)
    other_fields = {key: value for key, value in item.items() if not isinstance(value, list)}
    if not messages:
        yield other_fields | {"prompt": "", "text": ""}
    prompt = ""
    for message in messages:
        role = _get_role(message)
        if role in _USER_ROLES:
            # A tool result can come as a user message without text.
            prompt = _extract_text(message) or prompt
        elif role in _ASSISTANT_ROLES:
            yield other_fields | {"prompt": prompt, "text": _extract_text(message)}


def _get_role(message: object) -> str:
    if not isinstance(message, Mapping):
        return ""
    return str(message.get("role") or message.get("from")).lower()


def _extract_text(message: Mapping[Any, Any]) -> str:
    """Return the text of `message`, whose content is a string or a list of typed parts."""
    content = next((message[key] for key in ("content", "value", "parts", "text") if message.get(key)), "")
    parts = content if isinstance(content, list) else [content]
    texts = (part.get("text") if isinstance(part, Mapping) else part for part in parts)
    return " ".join(text for text in texts if isinstance(text, str))
