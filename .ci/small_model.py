"""Saves a very small chat model in llama.cpp's format, for the test that compiles through a real server.

llama.cpp's own converter needs PyTorch, which is many times the size of the model.
"""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
from gguf import (
    MODEL_ARCH,
    GGMLQuantizationType,
    GGUFWriter,
    SpecialVocab,
    TensorNameMap,
    TokenType,
    quantize,
)
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from safetensors import deserialize

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
FILES = ["config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"]


def describe_network(writer: GGUFWriter, config: dict[str, Any]) -> None:
    for add, key in [
        (writer.add_context_length, "max_position_embeddings"),
        (writer.add_block_count, "num_hidden_layers"),
        (writer.add_embedding_length, "hidden_size"),
        (writer.add_feed_forward_length, "intermediate_size"),
        (writer.add_head_count, "num_attention_heads"),
        (writer.add_head_count_kv, "num_key_value_heads"),
    ]:
        add(config[key])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])


def describe_tokenizer(writer: GGUFWriter, folder: Path) -> None:
    tokenizer = json.loads((folder / "tokenizer.json").read_bytes())
    by_number = {number: token for token, number in tokenizer["model"]["vocab"].items()}
    tokens = [by_number[number] for number in range(len(by_number))]
    controls = {added["content"] for added in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([TokenType.CONTROL if token in controls else TokenType.NORMAL for token in tokens])
    SpecialVocab(folder, load_merges=True).add_to_gguf(writer, quiet=True)


def from_bfloat16(data: bytes) -> NDArray[np.float32]:
    """A bfloat16 is the upper half of a float32."""
    halves = np.zeros((len(data) // 2, 2), dtype="<u2")
    halves[:, 1] = np.frombuffer(data, dtype="<u2")
    return halves.view("<f4").ravel()


def interleaved(rows: int, head_size: int) -> list[int]:
    """The order in which llama.cpp wants the rows of a projection whose output is rotated by position."""
    half = head_size // 2
    return [head + place + side for head in range(0, rows, head_size) for place in range(half) for side in (0, half)]


def add_weights(writer: GGUFWriter, config: dict[str, Any], path: Path) -> None:
    names = TensorNameMap(MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    head_size = config["hidden_size"] // config["num_attention_heads"]
    for name, stored in deserialize(path.read_bytes()):  # type: ignore[no-untyped-call]
        weights = from_bfloat16(stored["data"]).reshape(stored["shape"])
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            weights = weights[interleaved(len(weights), head_size)]
        renamed = f"{names[name.removesuffix('.weight')]}.weight"
        form = GGMLQuantizationType.Q8_0 if weights.ndim > 1 else GGMLQuantizationType.F32
        writer.add_tensor(renamed, quantize(weights, form), raw_dtype=form)


def main(target: Path) -> None:
    paths = [Path(hf_hub_download(MODEL, name)) for name in FILES]
    config = json.loads(paths[0].read_bytes())
    partial = target.with_suffix(".partial")
    writer = GGUFWriter(partial, "llama")
    describe_network(writer, config)
    describe_tokenizer(writer, paths[0].parent)
    add_weights(writer, config, paths[-1])
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    partial.replace(target)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
