"""Writing vectors. An output has the format that its name says, or is refused."""

from pathlib import Path

from whitebook.common import Array, InputError, log, progress
from whitebook.data.downloads import DECOMPRESSORS

TABLE_SUFFIXES = {".txt", ".vec", ".bin"}
# Endings that name a format. Any other, as in glove.6B.300d, promises nothing.
# fmt: off
FORMATS = {
    *TABLE_SUFFIXES, *DECOMPRESSORS, ".npy", ".npz",
    ".csv", ".tsv", ".tab", ".json", ".jsonl", ".ndjson", ".xml", ".yaml", ".yml", ".toml",
    ".parquet", ".pq", ".arrow", ".feather", ".ipc", ".orc", ".avro", ".lance",
    ".xlsx", ".xls", ".ods", ".db", ".sqlite", ".sqlite3", ".duckdb", ".sql",
    ".h5", ".hdf", ".hdf5", ".nc", ".zarr", ".mat", ".rds", ".rda", ".rdata", ".mtx",
    ".pkl", ".pickle", ".joblib", ".skops", ".kv", ".ftz", ".magnitude", ".msgpack",
    ".pt", ".pth", ".ckpt", ".safetensors", ".onnx", ".gguf", ".keras", ".pb", ".tflite",
    ".faiss", ".index", ".ann", ".fvecs", ".bvecs", ".ivecs", ".fbin",
    ".zip", ".tar", ".tgz", ".7z", ".rar", ".zst", ".zstd", ".lz4", ".lzma", ".br",
    ".html", ".htm", ".md", ".pdf", ".png", ".jpg", ".svg", ".py", ".ipynb",
}
# fmt: on


def _uncompressed(path: Path) -> Path:
    """The name without the ending that asks for compression."""
    return path.with_suffix("") if path.suffix.lower() in DECOMPRESSORS else path


def check_table_name(path: Path) -> None:
    """Refuse a name that promises another format than word2vec's."""
    if _uncompressed(path).suffix.lower() in FORMATS - TABLE_SUFFIXES:
        raise InputError(
            f"cannot write {path}: word vectors are written in word2vec's formats, so end the "
            "name in .txt, .vec or .bin; to compress, add .gz, .bz2 or .xz"
        )


def _is_binary(path: Path) -> bool:
    named = [suffix for suffix in map(str.lower, path.suffixes) if suffix in TABLE_SUFFIXES]
    return named[-1:] == [".bin"]


def write_table(path: Path, words: dict[str, int], vectors: Array) -> None:
    """Write each word with its row of ``vectors``, in word2vec's format.

    That is binary if the name says ``.bin``, and text otherwise; compressed if it ends in ``.gz``,
    ``.bz2`` or ``.xz``. This writes straight to ``path``, so call it inside ``files.replacing``.
    """
    check_table_name(path)
    binary = _is_binary(path)
    _check_words(words, binary)
    width = vectors.shape[1]
    layout = b" ".join([b"%.9g"] * width)  # nine digits give back the same float32
    with DECOMPRESSORS.get(path.suffix.lower(), open)(path, "wb") as file:
        file.write(b"%d %d\n" % (len(words), width))
        for word, row in progress(words.items(), "writing"):
            vector = vectors[row].astype("<f4")
            numbers = vector.tobytes() if binary else layout % tuple(vector.tolist())
            file.write(b"%s %s\n" % (word.encode(), numbers))


def _check_words(words: dict[str, int], binary: bool) -> None:
    if broken := [word for word in words if "\n" in word]:
        raise InputError(f"the word {broken[0]!r} holds a line break, which a table cannot")
    spaced = [word for word in words if " " in word]
    if spaced and binary:
        raise InputError(f"the word {spaced[0]!r} holds a space, which .bin cannot; write .txt")
    if spaced:
        log.warning("warning: words that hold a space, which gensim cannot read: %d", len(spaced))
