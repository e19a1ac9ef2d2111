"""Writes a tiny Strands decider checkpoint with seeded random weights, for the real server to load."""

import sys

import torch
from strands_decider.modeling import StrandsDeciderConfig, StrandsDeciderModel
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import LlamaConfig, LlamaModel, PreTrainedTokenizerFast

directory, max_length = sys.argv[1], int(sys.argv[2])
base = f"{directory}/base"
torch.manual_seed(0)

# One token for each byte, so that estimates fall far short, as they do for some languages.
alphabet = ["<eos>", *sorted(pre_tokenizers.ByteLevel.alphabet())]
tokenizer = Tokenizer(models.BPE({token: index for index, token in enumerate(alphabet)}, []))
tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
PreTrainedTokenizerFast(tokenizer_object=tokenizer, eos_token="<eos>").save_pretrained(base)

LlamaModel(
    LlamaConfig(
        vocab_size=len(alphabet),
        hidden_size=32,
        intermediate_size=64,
        num_hidden_layers=2,
        num_attention_heads=2,
        max_position_embeddings=max_length,
        initializer_range=0.3,
    )
).save_pretrained(base)

config = StrandsDeciderConfig(base_model=base, max_length=max_length, torch_dtype="float32", use_lora=False)
StrandsDeciderModel.from_pretrained_base(config).save_pretrained(f"{directory}/checkpoint")
