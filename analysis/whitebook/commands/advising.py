"""What ``whitebook report`` is asked, and the tables that answer it."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from whitebook.commands.shipping import blaming, is_array
from whitebook.common import InputError
from whitebook.data.catalogue import find_data, find_model
from whitebook.data.lists import read_counts, read_lines
from whitebook.data.text import tokenise, word_frequencies
from whitebook.data.vectors import open_array
from whitebook.study import advice
from whitebook.study.tables import Tables


@dataclass(frozen=True)
class Request:
    """The command's arguments."""

    model: str
    pairs: str | None
    text: Path | None
    counts: Path | None
    language: str | None
    tokenise: bool
    prompt: str
    columns: str | None
    encoding: str

    def answer(self) -> tuple[Tables, dict[str, Any]]:
        """The report's tables, and what it says of its inputs."""
        if is_array(self.model):
            if any([self.pairs, self.text, self.counts, self.language, self.prompt]):
                raise InputError(f"{self.model} holds vectors with no text, so it takes no options")
            path = Path(self.model).expanduser()
            with blaming(path):
                tables = advice.vector_geometry(path.name, np.atleast_2d(open_array(path)))
            return tables, {"model": path.name, "argument": self.model}
        if self.counts and self.language:
            raise InputError("give --counts or --language, not both")
        listed = read_counts(self.counts, self.encoding) if self.counts else None
        listed = word_frequencies(self.language) if self.language else listed
        corpus = read_lines(self.text, self.encoding) if self.text else None
        if corpus:
            if len(corpus) < advice.FEWEST_PAIRS:
                raise InputError(f"{self.text}: {len(corpus)} sentences are too few to fit on")
            corpus = corpus[:: -(-len(corpus) // advice.MOST_SENTENCES)]
            corpus = list(map(tokenise, corpus)) if self.tokenise else corpus
        name, reading = (
            self.pairs or "stsb-dev",
            {"columns": self.columns, "encoding": self.encoding},
        )
        data = find_data(name, self.tokenise, advice.MOST_PAIRS, **reading)  # type: ignore[arg-type]
        model = find_model(self.model, prompt=self.prompt)
        usual = "the table's row order" if model.kind == "static" else "wordfreq's list for en"
        listing = (
            self.counts.name
            if self.counts
            else self.language and f"wordfreq's list for {self.language}"
        )
        return advice.advise(model, data, corpus, listed), {
            "model": model.label,
            "argument": self.model,
            "kind": model.kind,
            "revision": model.revision,
            "prompt": self.prompt,
            "tokenised": self.tokenise,
            "pairs": data.label,
            "all_pairs": len(replace(data, limit=None, tokenise=False).pairs()),
            "text": self.text and str(self.text),
            "ranks": listing or usual,
        }
