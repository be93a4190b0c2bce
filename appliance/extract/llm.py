"""The 4-bit LLM, which picks the caller's sentence that best says what happened."""

import json
import re
from collections.abc import Generator, Sequence
from pathlib import Path

from appliance.domain.assessment import Field
from appliance.domain.turns import Turn
from appliance.extract.grounding import ground
from appliance.runtime.compute import Compute

_CONTEXT = 1024
_PROMPT_STEP = 16  # tokens read before more urgent work gets the thread back
_MOST_SENTENCES = 4
_FEWEST_WORDS = 3
_LONGEST_SENTENCE = 160  # characters
_EXAMPLES = [
    (
        ["Hello, can you hear me?", "The shed is on fire and it's spreading.", "Please be quick."],
        1,
    ),
    (["I'm at the corner shop.", "I don't know his name.", "A man fell and hit his head."], 2),
]
_INSTRUCTION = (
    "<|im_start|>system\nCopy the caller's sentence that says what the emergency is.<|im_end|>\n"
    + "".join(
        f"<|im_start|>user\n{chr(10).join(said)}<|im_end|>\n"
        f"<|im_start|>assistant\n{said[best]}<|im_end|>\n"
        for said, best in _EXAMPLES
    )
    + "<|im_start|>user\n"
)
_ANSWER = "<|im_end|>\n<|im_start|>assistant\n"


def candidates(quotes: Sequence[str], known: Sequence[str] = ()) -> list[str]:
    """The sentences of these quotes that say something beyond what is `known`."""
    known_words = set(re.findall(r"\w+", " ".join(known).casefold()))

    def says_more(sentence: str) -> bool:
        return len(set(re.findall(r"\w+", sentence.casefold())) - known_words) >= _FEWEST_WORDS

    sentences = (s.strip() for quote in quotes for s in re.split(r"(?<=[.!?])\s+", quote))
    sentences = (sentence for sentence in sentences if not sentence.endswith("?"))
    fit = (s for s in sentences if says_more(s) and len(s) <= _LONGEST_SENTENCE and s.isprintable())
    return list(dict.fromkeys(fit))[:_MOST_SENTENCES]


class Summarizer:
    """Holds one conversation, so only one summary may be under way at a time."""

    def __init__(self, folder: Path, compute: Compute) -> None:
        import llama_cpp
        from llama_cpp.llama_grammar import LlamaGrammar

        offload = compute.device == "cuda" and llama_cpp.llama_supports_gpu_offload()
        self.device = "cuda" if offload else "cpu"
        self._grammar = LlamaGrammar.from_string
        self._model = llama_cpp.Llama(
            str(folder / "model.gguf"),
            n_ctx=_CONTEXT,
            n_batch=_PROMPT_STEP,
            n_threads=compute.threads,
            n_threads_batch=compute.threads,
            n_gpu_layers=-1 if offload else 0,
            verbose=False,
        )
        self._instruction = self._tokens(_INSTRUCTION, special=True)

    def summarize(
        self, sentences: Sequence[str], turns: Sequence[Turn]
    ) -> Generator[None, None, Field[str]]:
        """Yields after each small piece of work. The grammar admits only the given sentences."""
        model = self._model
        # A caller's words are tokenized apart, so that they cannot pose as the chat's markers.
        said = self._tokens("\n".join(sentences), special=False)[: _CONTEXT // 2]
        prompt = self._instruction + said + self._tokens(_ANSWER, special=True)
        # Only the instruction is kept from the last call.
        model.n_tokens = min(model.n_tokens, len(self._instruction))
        for first in range(model.n_tokens, len(prompt) - 1, _PROMPT_STEP):
            model.eval(prompt[first : min(first + _PROMPT_STEP, len(prompt) - 1)])
            yield
        choices = " | ".join(json.dumps(sentence, ensure_ascii=False) for sentence in sentences)
        grammar = self._grammar(f"root ::= {choices}", verbose=False)
        written = b""
        for token in model.generate(prompt, temp=0, grammar=grammar):
            written += (piece := model.detokenize([token]))
            fitting = [each for each in sentences if each.encode().startswith(written)]
            # Once only one sentence fits, the rest of it needs no model.
            if len(fitting) <= 1 or not piece:
                return ground(min(fitting, key=len, default=""), turns)
            yield
        return Field()

    def _tokens(self, text: str, *, special: bool) -> list[int]:
        return self._model.tokenize(text.encode(), add_bos=False, special=special)
