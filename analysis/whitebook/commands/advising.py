"""What ``whitebook report`` is asked, and the tables that answer it."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from whitebook.commands.shipping import Input, blaming
from whitebook.common import InputError
from whitebook.data.catalogue import find_data, limited, tokenised
from whitebook.data.embeddings import read_embeddings
from whitebook.data.lists import read_counts, read_lines
from whitebook.data.text import tokenise, word_frequencies
from whitebook.models.catalogue import find_model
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
    count_columns: str | None = None
    vector_column: str | None = None

    def answer(self) -> tuple[Tables, dict[str, Any]]:
        """The report's tables, and what it says of its inputs."""
        if self.counts and self.language:
            raise InputError("give --counts or --language, not both")
        if self.count_columns and not self.counts:
            raise InputError("--count-columns goes with --counts")
        source = Input(self.model, self.vector_column, self.encoding)
        return self._on_vectors(source.path) if source.is_ready_made() else self._on_model()

    def _on_vectors(self, path: Path) -> tuple[Tables, dict[str, Any]]:
        if any([self.pairs, self.text, self.counts, self.language, self.prompt]):
            raise InputError(f"{self.model} holds vectors with no text, so it takes no options")
        with blaming(path):
            vectors = read_embeddings(path, self.vector_column, self.encoding)
            tables = advice.vector_geometry(path.name, vectors)
        return tables, {"model": path.name, "argument": self.model}

    def _frequencies(self) -> dict[str, float] | None:
        if self.counts:
            return read_counts(self.counts, self.encoding, self.count_columns)
        return word_frequencies(self.language) if self.language else None

    def _ranks_from(self, kind: str) -> str:
        if self.counts:
            return self.counts.name
        if kind == "static" and not self.language:
            return "the table's row order"
        return f"wordfreq's list for {self.language or 'en'}"

    def _corpus(self) -> list[str] | None:
        if self.text is None:
            return None
        sentences = read_lines(self.text, self.encoding)
        if len(sentences) < advice.FEWEST_PAIRS:
            raise InputError(f"{self.text}: {len(sentences)} sentences are too few to fit on")
        sentences = sentences[:: math.ceil(len(sentences) / advice.MOST_SENTENCES)]
        return list(map(tokenise, sentences)) if self.tokenise else sentences

    def _on_model(self) -> tuple[Tables, dict[str, Any]]:
        listed, corpus = self._frequencies(), self._corpus()
        name = self.pairs or "stsb-dev"
        whole = find_data(name, False, columns=self.columns, encoding=self.encoding)
        data = limited(whole, advice.MOST_PAIRS)
        data = tokenised(data) if self.tokenise else data
        model = find_model(self.model, prompt=self.prompt, encoding=self.encoding)
        return advice.advise(model, data, corpus, listed), {
            "model": model.label,
            "argument": self.model,
            "kind": model.kind,
            "revision": model.revision,
            "prompt": self.prompt,
            "tokenised": self.tokenise,
            "encoding": self.encoding,
            "pairs": data.label,
            "all_pairs": len(whole.pairs),
            "text": self.text and str(self.text),
            "ranks": self._ranks_from(model.kind),
        }
