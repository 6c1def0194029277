"""The values of --format. They stand apart from the readers, so that --help imports none."""

from typing import Literal

Format = Literal[
    "auto",
    "text",
    "tokenized",
    "tagged",
    "coha",
    "jsonl",
    "table",
    "conllu",
    "vrt",
    "tei",
    "bnc",
    "html",
    "chat",
    "docbin",
]
