"""SentencePiece over single words, so that every token belongs to exactly one word."""

import functools
import io
from collections.abc import Iterable, Mapping

import sentencepiece

from stx_jax.style.word_ids import END, PAD, SPECIAL_COUNT, START, UNKNOWN

_WORD_START = "▁"


class Tokenizer:
    def __init__(self, model: bytes) -> None:
        self.model = model
        self._processor = processor = sentencepiece.SentencePieceProcessor(model_proto=model)
        self.size: int = processor.get_piece_size()
        pieces = [processor.id_to_piece(token) for token in range(self.size)]
        self.starts_word = [piece.startswith(_WORD_START) for piece in pieces]
        self._bytes = [b""] * SPECIAL_COUNT + [
            bytes([int(piece[1:-1], 16)])
            if processor.is_byte(token)
            else piece.replace(_WORD_START, " ").encode()
            for token, piece in list(enumerate(pieces))[SPECIAL_COUNT:]
        ]
        self.encode_word = functools.lru_cache(maxsize=1 << 16)(self._encode_word)

    @classmethod
    def train(cls, word_counts: Mapping[str, int], size: int) -> "Tokenizer":
        """At most `size` pieces, fewer on a small corpus and more for a large alphabet."""
        alphabet = {letter for word, count in word_counts.items() if count > 1 for letter in word}
        model = io.BytesIO()
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=(f"{word}\t{count}" for word, count in word_counts.items()),
            input_format="tsv",
            model_writer=model,
            model_type="bpe",
            vocab_size=max(size, 2 * len(alphabet) + 256 + 64),
            hard_vocab_limit=False,
            normalization_rule_name="identity",
            remove_extra_whitespaces=False,
            split_by_unicode_script=False,
            split_by_number=False,
            byte_fallback=True,
            pad_id=PAD,
            unk_id=UNKNOWN,
            bos_id=START,
            eos_id=END,
            control_symbols=["<mask>", "<separator>", "<fill>"],
            num_threads=1,
            minloglevel=2,
        )
        return cls(model.getvalue())

    def only_for(self, words: Iterable[str]) -> "Tokenizer":
        """With the pieces that no such word holds blanked. The others keep their ids."""
        from sentencepiece import sentencepiece_model_pb2  # slow to import

        model = sentencepiece_model_pb2.ModelProto.FromString(self.model)  # type: ignore[attr-defined]
        spelt = "".join(_WORD_START + word for word in words) + _WORD_START
        for token, entry in enumerate(model.pieces):
            if entry.type == entry.NORMAL and entry.piece not in spelt:
                entry.piece, entry.type = f"<unused{token}>", entry.UNUSED
        return Tokenizer(model.SerializeToString())

    def encode(self, words: Iterable[str]) -> list[int]:
        return [token for word in words for token in self.encode_word(word)]

    def decode(self, tokens: Iterable[int]) -> tuple[str, ...]:
        """The words that tokens spell. Special tokens spell nothing."""
        return tuple(b"".join([self._bytes[t] for t in tokens]).decode(errors="replace").split())

    def _encode_word(self, word: str) -> tuple[int, ...]:
        if _WORD_START not in word:
            return tuple(self._processor.encode(word))
        # SentencePiece would read its own marker as a space.
        pieces = [_WORD_START, *(f"<0x{byte:02X}>" for byte in word.encode(errors="replace"))]
        return tuple(self._processor.piece_to_id(pieces))
