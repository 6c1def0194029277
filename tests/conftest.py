"""Tests run on tiny random networks with the real tokenizers of BERT, RoBERTa and XLM-R."""

import pytest
import torch
import transformers
from hypothesis import settings
from support import WIDTH, Command, make_documents, write_jsonl, write_toy_adapter

from spacy_semconc.encoder import adapter, files

settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")

BERT = "google-bert/bert-base-uncased"
KINDS = {
    "bert": (BERT, {}),
    "roberta": ("FacebookAI/roberta-base", {}),
    "xlm-roberta": ("FacebookAI/xlm-roberta-base", {}),
    "electra": (BERT, {"embedding_size": 16}),
    "albert": (BERT, {"embedding_size": 16}),
    "modernbert": (BERT, {"pad_token_id": 0, "bos_token_id": 101, "eos_token_id": 102}),
}


@pytest.fixture(scope="session")
def toy(tmp_path_factory):
    """toy(kind, seed) is the folder of a 4-layer model that reads at most 64 pieces."""
    made = {}

    def make(kind="bert", seed=0):
        if (kind, seed) not in made:
            name, extra = KINDS[kind]
            tokenizer = transformers.AutoTokenizer.from_pretrained(name)
            config = transformers.AutoConfig.for_model(
                kind,
                vocab_size=len(tokenizer),
                hidden_size=WIDTH,
                num_hidden_layers=4,
                num_attention_heads=2,
                intermediate_size=64,
                max_position_embeddings=66 if "roberta" in kind else 64,
                initializer_range=0.15,
                **extra,
            )
            torch.manual_seed(seed)
            folder = made[kind, seed] = tmp_path_factory.mktemp(kind)
            transformers.AutoModel.from_config(config).save_pretrained(folder)
            tokenizer.save_pretrained(folder)
        return str(made[kind, seed])

    return make


@pytest.fixture(scope="session")
def toy_adapters(toy, tmp_path_factory):
    """A folder with random adapters under the shipped ones' names."""
    folder = tmp_path_factory.mktemp("adapters")
    write_toy_adapter(toy(), folder / "english.safetensors")
    write_toy_adapter(toy("xlm-roberta"), folder / "multilingual.safetensors")
    return folder


@pytest.fixture
def toy_defaults(toy, toy_adapters, monkeypatch):
    """In this process, the default encoders are toys."""
    monkeypatch.setattr(adapter, "SHIPPED", toy_adapters)
    monkeypatch.setattr(files, "BERT", toy())


@pytest.fixture(scope="session")
def options(toy):
    return {"model": toy(), "precision": "fp32", "device": "cpu"}


@pytest.fixture(scope="session")
def old():
    return make_documents(seed=1)


@pytest.fixture(scope="session")
def new():
    return make_documents(seed=2)


@pytest.fixture
def corpora(tmp_path, monkeypatch, old, new):
    """A working directory with old.jsonl and new.jsonl."""
    monkeypatch.chdir(tmp_path)
    write_jsonl("old.jsonl", old)
    write_jsonl("new.jsonl", new)
    return "old.jsonl", "new.jsonl"


@pytest.fixture
def semconc(capsys, options):
    return Command(capsys, options)
