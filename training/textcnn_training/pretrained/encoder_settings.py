"""How a sentence encoder is meant to be used, as its `sentence-transformers` files say."""

from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor

from textcnn.tokenizing.words import without_surrogates
from textcnn_training.pretrained.hub import read_json, refusal

# As older files spell each pooling: pooling_mode_cls_token, and so on.
_POOLINGS = {
    "mean_tokens": "mean",
    "cls_token": "cls",
    "max_tokens": "max",
    "lasttoken": "lasttoken",
}
# Normalising changes only a vector's length, and every use here sets that anew.
_KNOWN_MODULES = ("Transformer", "Pooling", "Normalize")


@dataclass(frozen=True)
class EncoderSettings:
    pooling: str = "mean"
    prompt: str = ""
    pools_prompt: bool = True
    lowercase: bool = False
    max_tokens: int | None = None
    keeps_end: bool = False  # of a text that is too long, beside its beginning
    # As measured. It changes no cached vector, so it stays out of the repr that names those.
    suits_bytes: bool = field(default=False, repr=False)

    def prepared(self, text: str) -> str:
        text = self.prompt + without_surrogates(text)
        return text.lower() if self.lowercase else text

    def pool(self, hidden: Tensor, mask: Tensor) -> Tensor:
        """[rows, tokens, hidden] to [rows, hidden]."""
        if self.pooling == "cls":
            return hidden[:, 0]
        if self.pooling == "max":
            return hidden.masked_fill(~mask.unsqueeze(-1), -torch.inf).amax(dim=1)
        if self.pooling == "lasttoken":
            last = (mask * torch.arange(mask.shape[1], device=mask.device)).argmax(dim=1)
            return hidden[torch.arange(len(hidden)), last]
        return (hidden * mask.unsqueeze(-1)).sum(dim=1) / mask.sum(dim=1, keepdim=True)


def default_settings(config: Any) -> EncoderSettings:
    """In a causal model, only the last token has seen the whole text."""
    is_causal = any(
        kind.endswith(("CausalLM", "LMHeadModel")) for kind in config.architectures or ()
    )
    return EncoderSettings(
        "lasttoken" if is_causal and getattr(config, "is_causal", True) else "mean"
    )


def read_settings(name: str) -> EncoderSettings | None:
    if not (modules := read_json(name, "modules.json")):
        return None
    try:
        folders = {module["type"].rpartition(".")[2]: module["path"] for module in modules}
        if unknown := [kind for kind in folders if kind not in _KNOWN_MODULES]:
            raise refusal(name, f"it has a {unknown[0]} module, which we do not run")
        pooling = read_json(name, f"{folders['Pooling']}/config.json")
        general = read_json(name, "config_sentence_transformers.json") or {}
        transformer = read_json(name, "sentence_bert_config.json") or {}
        prompt_name = general.get("default_prompt_name")
        return EncoderSettings(
            pooling=_pooling_of(pooling, name),
            prompt=general["prompts"][prompt_name] if prompt_name else "",
            pools_prompt=pooling.get("include_prompt", True),
            lowercase=transformer.get("do_lower_case", False),
            max_tokens=transformer.get("max_seq_length"),
        )
    except (AttributeError, KeyError, TypeError) as error:
        raise refusal(name, f"its sentence-transformers files are incomplete ({error})") from error


def _pooling_of(config: dict[str, Any], name: str) -> str:
    flags = [key for key, is_on in config.items() if key.startswith("pooling_mode_") and is_on]
    modes = config.get("pooling_mode") or [key.removeprefix("pooling_mode_") for key in flags]
    modes = [_POOLINGS.get(mode, mode) for mode in ([modes] if isinstance(modes, str) else modes)]
    if len(modes) != 1 or modes[0] not in _POOLINGS.values():
        raise refusal(name, f"its pooling ({' and '.join(modes)}) is not one that we run")
    return str(modes[0])
