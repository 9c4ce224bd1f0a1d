"""Safetensors weights of the llama family to a quantised GGUF file, a slice at a time."""

import json
import math
import re
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

import gguf
import ml_dtypes  # noqa: F401  (importing it teaches numpy bfloat16)
import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open

from hornet_pipeline.errors import BadInput
from hornet_pipeline.events import Progress, Reporter
from hornet_pipeline.model.json_fields import Json, at, rows_at, text_at

if TYPE_CHECKING:
    from hornet_pipeline.model.embedded.hub import Repository

Precision = gguf.GGMLQuantizationType

_SETTINGS = ("config.json", "tokenizer.json", "tokenizer_config.json")
_ARCHITECTURES = ("llama", "smollm3", "granite")
"""They name their tensors alike, and the hub and llama.cpp call them the same."""
_LLAMA_3_SPLIT = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*"
    r"|\s*[\r\n]+|\s+(?!\S)|\s+"
)
_PRE_TOKENIZERS = {
    ("Digits", "ByteLevel"): "smollm",
    ("ByteLevel",): "gpt-2",
    (_LLAMA_3_SPLIT, "ByteLevel"): "llama-bpe",
}
"""By their steps: the pattern that a step splits at, or else its type."""
_SMALL_MODEL = 500_000_000
"""Below this many weights, four bits each lose too much and save too little."""


class _Unsupported(Exception):
    pass


def convert(repository: "Repository", files: list[str], target: Path) -> None:
    try:
        weights = [file for file in files if re.fullmatch(r"model(-\d+-of-\d+)?\.safetensors", file)]
        if not weights or not set(_SETTINGS) <= set(files):
            raise _Unsupported("it has neither a GGUF file nor safetensors weights with a tokenizer")
        config, tokenizer, usage = (json.loads(repository.get(file).read_bytes()) for file in _SETTINGS)
        if "chat_template.jinja" in files:
            usage["chat_template"] = repository.get("chat_template.jinja").read_text(encoding="utf-8")
        with closing(gguf.GGUFWriter(target, _architecture(config))) as writer:
            writer.add_name(repository.name)
            _describe(writer, config)
            _add_vocabulary(writer, config, tokenizer, usage)
            # Only now is the model known to be worth its download.
            paths = [repository.get(file) for file in weights]
            _write(writer, config, paths, f"Converting {repository.name}", repository.report)
    except (_Unsupported, KeyError, TypeError, ValueError, SafetensorError) as error:
        reason = error if isinstance(error, _Unsupported) else f"its files are not as expected ({error!r})"
        raise BadInput(
            f"Hornet cannot convert {repository.name}: {reason}. Pass --model a repository of GGUF files."
        ) from None


def _architecture(config: Json) -> str:
    name = text_at(config, "model_type")
    if name not in _ARCHITECTURES:
        raise _Unsupported(
            f"its architecture is {name or 'not named'}, not one of {', '.join(_ARCHITECTURES)}"
        )
    if name == "smollm3" and config.get("no_rope_layer_interval", 4) != 4:
        raise _Unsupported(
            "llama.cpp leaves the position encoding out of every fourth layer, and it does not"
        )
    return name


def _describe(writer: gguf.GGUFWriter, config: Json) -> None:
    rope = config.get("rope_parameters") or config
    if config.get("rope_scaling") or rope.get("rope_type", "default") != "default":
        raise _Unsupported("it scales its position encoding")
    heads = config["num_attention_heads"]
    head_size = config.get("head_dim") or config["hidden_size"] // heads
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads)
    writer.add_head_count_kv(config.get("num_key_value_heads") or heads)
    writer.add_key_length(head_size)
    writer.add_value_length(head_size)
    writer.add_rope_dimension_count(head_size)
    writer.add_rope_freq_base(rope.get("rope_theta", 10000))
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    if config["model_type"] == "granite":  # Without one of these it loads, and writes nonsense.
        writer.add_attention_scale(config["attention_multiplier"])
        writer.add_embedding_scale(config["embedding_multiplier"])
        writer.add_residual_scale(config["residual_multiplier"])
        writer.add_logit_scale(config["logits_scaling"])


def _add_vocabulary(writer: gguf.GGUFWriter, config: Json, tokenizer: Json, usage: Json) -> None:
    steps = rows_at(tokenizer, "pre_tokenizer", "pretokenizers") or [tokenizer.get("pre_tokenizer") or {}]
    kinds = tuple(text_at(step, "pattern", "Regex") or text_at(step, "type") for step in steps)
    pre_tokenizer = _PRE_TOKENIZERS.get(kinds)
    if pre_tokenizer is None or at(tokenizer, "model", "type") != "BPE":
        raise _Unsupported("its tokenizer is not plain byte-level BPE")
    if not isinstance(usage.get("chat_template"), str):
        raise _Unsupported("it has no chat template")
    entries = {number: (text, gguf.TokenType.NORMAL) for text, number in tokenizer["model"]["vocab"].items()}
    for added in tokenizer["added_tokens"]:
        kind = gguf.TokenType.CONTROL if added["special"] else gguf.TokenType.USER_DEFINED
        entries[added["id"]] = (added["content"], kind)
    rows = [entries.get(n, (f"[PAD{n}]", gguf.TokenType.UNUSED)) for n in range(config["vocab_size"])]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(pre_tokenizer)
    writer.add_token_list([text for text, _ in rows])
    writer.add_token_types([kind for _, kind in rows])
    writer.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in tokenizer["model"]["merges"]])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(int(np.ravel(config["eos_token_id"])[0]))
    writer.add_add_bos_token(bool(usage.get("add_bos_token")))
    writer.add_chat_template(usage["chat_template"])


def _write(writer: gguf.GGUFWriter, config: Json, paths: list[Path], label: str, report: Reporter) -> None:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    with ExitStack() as stack:
        tensors = {}
        for path in paths:
            file = stack.enter_context(safe_open(path, "numpy"))
            for key in file.keys():  # noqa: SIM118  (it is not a dict)
                if name := names.get_name(key, try_suffixes=(".weight", ".bias")):
                    tensors[name] = file.get_slice(key)
                elif not key.endswith("inv_freq"):
                    raise _Unsupported(f"it has an unknown tensor, {key}")
        total = sum(math.prod(tensor.get_shape()) for tensor in tensors.values())
        precisions = {name: _precision(name, tensor.get_shape(), total) for name, tensor in tensors.items()}
        for name, tensor in tensors.items():
            shape = gguf.quant_shape_to_byte_shape(tensor.get_shape(), precisions[name])
            writer.add_tensor_info(name, shape, np.dtype(np.uint8), math.prod(shape), precisions[name])
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_ti_data_to_file()
        done = 0
        for name, tensor in tensors.items():
            writer.write_tensor_data(_quantised(name, tensor, precisions[name], config))
            done += math.prod(tensor.get_shape())
            report(Progress(label, done, total))


def _precision(name: str, shape: list[int], weights: int) -> Precision:
    if len(shape) == 1:
        return Precision.F32
    if shape[-1] % 32:
        return Precision.F16
    if weights < _SMALL_MODEL or name.startswith(("token_embd", "output")):
        return Precision.Q8_0
    return Precision.Q4_0


def _quantised(name: str, tensor: Any, precision: Precision, config: Json) -> NDArray[Any]:
    rows = tensor.get_shape()[0]
    rotated = ".attn_q." in name or ".attn_k." in name
    head_size = config.get("head_dim") or config["hidden_size"] // config["num_attention_heads"]
    step = head_size * 8
    parts = []
    for start in range(0, rows, step):
        part = tensor[start : min(start + step, rows)].astype(np.float32)
        if rotated:
            # Transformers rotates each head's two halves against each other; llama.cpp, neighbouring rows.
            part = part.reshape(-1, 2, head_size // 2, *part.shape[1:]).swapaxes(1, 2).reshape(part.shape)
        parts.append(gguf.quantize(part, precision))
    return np.concatenate(parts)
