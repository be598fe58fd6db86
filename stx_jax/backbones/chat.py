"""A conversation as an instructed model's tokens. The template is a stranger's text."""

import re
from collections.abc import Sequence

import jinja2
import tokenizers
from jinja2.sandbox import ImmutableSandboxedEnvironment

from stx_jax.backbones.base import Base
from stx_jax.errors import UsageError, first_line

_SLOT = re.compile("\ufdd0(\\d+)\ufdd1")  # noncharacters, which no template has
Turn = tuple[str, str]  # a role, and what it says


class Chat:
    """The template only ever sees slots, so no text of a user's can become a special token."""

    def __init__(self, base: Base) -> None:
        self._base, name = base, base.files.name
        source = None if base.config.encoder_layers else base.files.chat_template()
        if not source:
            raise UsageError(
                f"{name} has no chat template, so it cannot follow a description. Give an "
                "instructed model, such as HuggingFaceTB/SmolLM2-1.7B-Instruct."
            )
        self._markup = tokenizers.Tokenizer.from_str(base.tokenizer.to_str())
        self._named = {
            key: token["content"] if isinstance(token, dict) else token
            for key, token in base.files.tokenizer_config.items()
            if key.endswith("_token") and token
        }
        environment = ImmutableSandboxedEnvironment(
            trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
        )
        try:
            self._template = environment.from_string(source)
            reply = self._rendered(["system", "user", "assistant"], False)[-1]
        except (jinja2.TemplateError, TypeError, OverflowError) as error:
            raise UsageError(f"The chat template of {name} fails: {first_line(error)}") from error
        closing = self._markup.encode(reply, add_special_tokens=False).ids
        self.end = next((token for token in closing if token in base.special), base.end)

    def encode(self, turns: Sequence[Turn]) -> tuple[int, ...]:
        """Up to where the assistant's next reply begins."""
        tokens: list[int] = []
        for place, piece in enumerate(self._rendered([role for role, _ in turns], True)):
            if place % 2:
                tokens += self._base.encode([turns[int(piece)][1]])[0]
            else:
                tokens += self._markup.encode(piece, add_special_tokens=False).ids
        return tuple(tokens)

    def _rendered(self, roles: Sequence[str], prompts: bool) -> list[str]:
        """The template's own text and the numbers of the turns, by turns."""
        messages = [{"role": role, "content": f"\ufdd0{i}\ufdd1"} for i, role in enumerate(roles)]
        text = self._template.render(
            messages=messages, add_generation_prompt=prompts, enable_thinking=False, **self._named
        )
        return _SLOT.split(text)
