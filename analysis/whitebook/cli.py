"""The ``whitebook`` command. Each subcommand imports what it needs, so ``--help`` is instant."""

import errno
import json
import logging
import os
import signal
import sys
import warnings
from contextlib import nullcontext
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from whitebook.common import BuildError, InputError, log, protect

app = typer.Typer(
    help="What does whitening remove from word embeddings? Run the study and build its book.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
data_app = typer.Typer(help="The registered models and data sets.", no_args_is_help=True)
app.add_typer(data_app, name="data")
cache_app = typer.Typer(help="The cache of downloads and computed results.", no_args_is_help=True)
app.add_typer(cache_app, name="cache")


class Device(StrEnum):
    auto = "auto"
    cpu = "cpu"
    cuda = "cuda"
    mps = "mps"


DeviceOption = Annotated[Device | None, Option(help="Where torch computes.  [default: auto]")]
ModelArgument = Annotated[
    str, Argument(help="A registered name, a Hugging Face name or folder, or a word-vector file.")
]
ColumnsOption = Annotated[
    str | None,
    Option(metavar="FIRST,SECOND,SCORE", help="The columns, by name or by position from 1."),
]
EncodingOption = Annotated[str, Option(help="The text encoding of your files.")]
TokeniseOption = Annotated[
    bool, Option("--tokenise", help="Lowercase and tokenise first, as the paper does.")
]
PromptOption = Annotated[
    str, Option(help="Text to put before each sentence, or the name of one of the model's prompts.")
]


def _use(device: Device | None, here: bool = True) -> None:
    if device:
        os.environ["WHITEBOOK_DEVICE"] = device
    if here and device in (Device.cuda, Device.mps):
        from whitebook import devices

        devices.device()  # fail now if it is not there


@app.command()
def run(
    profile: Annotated[
        str | None, Option(help="quick, cpu, paper or a YAML file.  [default: quick]")
    ] = None,
    out: Annotated[Path | None, Option(help="Where to write.  [default: _build/PROFILE]")] = None,
    only: Annotated[list[str] | None, Option(metavar="CHAPTER", help="May be repeated.")] = None,
    changes: Annotated[
        list[str] | None,
        Option("--set", metavar="KEY=VALUE", help="Change the profile, as in static.seeds=2."),
    ] = None,
    device: DeviceOption = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Send the tasks to this Dask scheduler.")
    ] = None,
    from_results: Annotated[
        Path | None, Option(metavar="DIR", help="Draw from a finished run, with no model.")
    ] = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="List the downloads and tasks, and stop.")
    ] = False,
) -> None:
    """Run the study, execute the chapters, build the book, and print where it is."""
    from whitebook.profile import load_profile, parse_yaml

    if from_results and (profile or changes or dry_run or scheduler):
        raise InputError(
            "--from-results computes nothing; drop --profile, --set, --scheduler and --dry-run"
        )
    overrides = {}
    for change in changes or []:
        key, equals, value = change.partition("=")
        if not equals:
            raise InputError(f"--set takes KEY=VALUE, got {change!r}")
        overrides[key.strip()] = parse_yaml(value, f"--set {key}")
    settings = load_profile(profile or "quick", overrides)

    from whitebook import cluster, runner
    from whitebook.results import Stored
    from whitebook.study import Study

    chapters = runner.check_chapters(only or [])
    stored = Stored(from_results) if from_results else None
    if dry_run:
        print(*runner.plan(Study(settings, download=False), chapters), sep="\n")
        return
    name = stored.run["profile"]["name"] if stored else settings.name
    out = out or Path("_build") / Path(name).name
    runner.check_folder(out)
    protect([out / part for part in runner.PARTS], [profile, *settings.sources])
    _use(device, here=not scheduler)
    with cluster.connect(scheduler) if scheduler else nullcontext() as client:
        print(runner.run(stored or Study(settings), chapters, out, client))


@app.command()
def sts(
    model: ModelArgument,
    pairs: Annotated[str, Argument(help="A registered data set, or a file of scored pairs.")],
    methods: Annotated[str, Option(help="Methods, with commas between.")] = "vanilla,wh",
    as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False,
    tokenise: TokeniseOption = False,
    prompt: PromptOption = "",
    columns: ColumnsOption = None,
    encoding: EncodingOption = "utf-8-sig",
    device: DeviceOption = None,
) -> None:
    """Score a model on sentence pairs: Spearman x100 between gold scores and cosines."""
    from whitebook.catalogue import find_data, find_model
    from whitebook.evaluate import check_methods, evaluate

    names = check_methods([name.strip() for name in methods.split(",")])
    data = find_data(pairs, tokenise, columns=columns, encoding=encoding)
    _use(device)
    found = evaluate(find_model(model, prompt=prompt), data, names)
    if as_json:
        print(json.dumps(found))
        return
    print(f"{found['model']} on {found['pairs']} pairs, text {found['text']}")
    for name, (low, high) in found["interval"].items():
        print(f"{name:<14}{found['spearman'][name]:6.2f}  (95%: {low:.2f} to {high:.2f})")


@app.command()
def report(
    model: Annotated[str, Argument(help="A model as for `sts`, or a .npy file of vectors.")],
    pairs: Annotated[
        str | None, Option(help="A registered data set, or your own file.  [default: stsb-dev]")
    ] = None,
    out: Annotated[Path, Option(metavar="DIR", help="Where to write.")] = Path("_build/report"),
    text: Annotated[
        Path | None, Option(metavar="FILE", help="Sentences to fit on, one to a line.")
    ] = None,
    counts: Annotated[
        Path | None, Option(metavar="FILE", help="Your own word counts, one word to a line.")
    ] = None,
    language: Annotated[
        str | None, Option(help="Take word frequencies from this language, such as de.")
    ] = None,
    tokenise: TokeniseOption = False,
    prompt: PromptOption = "",
    columns: ColumnsOption = None,
    encoding: EncodingOption = "utf-8-sig",
    device: DeviceOption = None,
) -> None:
    """Should you whiten this model? Write one HTML page that says, and print where it is."""
    from whitebook import report as page
    from whitebook.runner import check_folder

    check_folder(out, page.FILES)
    protect([out / name for name in page.FILES], [model, pairs, text, counts])
    _use(device)
    asked = page.Request(model, pairs, text, counts, language, tokenise, prompt, columns, encoding)
    print(page.write(*asked.answer(), out))


@app.command()
def fit(
    source: Annotated[
        str, Argument(help="A .npy file, a table of word vectors or, with --text, any model.")
    ],
    out: Annotated[Path, Option("--out", "-o", metavar="FILE.npz", help="Where to save it.")],
    text: Annotated[
        Path | None, Option(metavar="FILE", help="Sentences to fit on, one to a line.")
    ] = None,
    method: Annotated[
        str | None,
        Option(help="A whitening, or a gentler map.  [default: zca; pca with --dimensions]"),
    ] = None,
    dimensions: Annotated[int | None, Option(min=1, help="Keep this many.")] = None,
    shrinkage: Annotated[float, Option(min=0, max=1, help="From 0 to 1: whiten less.")] = 0,
    tokenise: TokeniseOption = False,
    prompt: PromptOption = "",
    encoding: EncodingOption = "utf-8-sig",
    device: DeviceOption = None,
) -> None:
    """Fit a transform on vectors, or on a model's vectors for your text, and save it."""
    from whitebook import Whitening, shipping

    shipping.check_output(out, {".npz"}, source, text)
    _use(device)
    whitening = Whitening(
        method or ("pca" if dimensions else "zca"), dimensions, shrinkage=shrinkage
    )
    shipping.fit(whitening, source, text, prompt, tokenise, encoding)
    whitening.save(out)
    print(out)


@app.command()
def apply(
    transform: Annotated[Path, Argument(help="What `fit` saved.")],
    vectors: Annotated[str, Argument(help="A .npy file, or a table of word vectors.")],
    out: Annotated[Path, Option("--out", "-o", help="A .npy file; for words, .txt or .bin.")],
) -> None:
    """Transform one vector, or millions."""
    from whitebook import Whitening, shipping

    shipping.check_output(out, {".npy", *shipping.TABLES}, transform, vectors)
    shipping.apply(Whitening.load(transform), vectors, out)
    print(out)


@app.command()
def export(
    model: Annotated[str, Argument(help="The transformer that the transform was fitted on.")],
    transform: Annotated[Path, Argument(help="What `fit` saved.")],
    out: Annotated[Path, Option("--out", "-o", metavar="DIR", help="A new or empty folder.")],
) -> None:
    """Write a sentence-transformers model that includes the transform, and needs no whitebook."""
    from whitebook import Whitening

    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(f"{out} exists, and is never overwritten; name a new or empty folder")
    whitening = Whitening.load(transform)

    from whitebook.export import export as write

    write(model, whitening, out)
    print(out)


@cache_app.command()
def info() -> None:
    """Show where the cache is, and what takes up its space."""
    from whitebook import cache

    found = cache.usage()
    print(cache.root())
    for kind, (count, size) in sorted(found.items(), key=lambda item: -item[1][1]):
        print(f"{kind:18}{count:6} entries{size / 1e6:12,.1f} MB")
    print(f"{'total':32}{sum(size for _, size in found.values()) / 1e6:12,.1f} MB")


@cache_app.command()
def clear(
    downloads: Annotated[bool, Option("--downloads", help="Remove the downloads too.")] = False,
) -> None:
    """Remove the computed results. Hugging Face's own cache is left alone."""
    from whitebook import cache

    before = sum(size for _, size in cache.usage().values())
    cache.clear(downloads)
    print(f"freed {(before - sum(size for _, size in cache.usage().values())) / 1e6:,.1f} MB")


@data_app.command("list")
def list_sources() -> None:
    """Show each registered name, its size and licence, and whether it is on this machine."""
    from whitebook.catalogue import is_local
    from whitebook.sources import SOURCES

    print(f"{'name':21}{'kind':12}{'MB':>8}  {'here':6}what (licence)")
    for name, source in SOURCES.items():
        here, size = "yes" if is_local(name) else "no", source.download_bytes / 1e6
        print(f"{name:21}{source.kind:12}{size:8.1f}  {here:6}{source.title} ({source.licence})")


@data_app.command("get")
def get_source(name: Annotated[str, Argument(help="A name from `whitebook data list`.")]) -> None:
    """Download a registered model or data set, check it, and print where it is."""
    from whitebook.catalogue import find_model
    from whitebook.downloads import fetch
    from whitebook.sources import SOURCES

    if name not in SOURCES:
        raise InputError(f"{name} is not registered; there are {', '.join(SOURCES)}")
    print(*(fetch(name) or [find_model(name).path]), sep="\n")


def main() -> None:
    """Results go to stdout and notices to stderr. Bad input exits with 2, a failure with 1."""
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    log.propagate = False
    warnings.showwarning = lambda message, *_, **__: log.warning("warning: %s", message)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))  # so that partial output is removed
    try:
        app()
    except (InputError, BuildError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
    except OSError as error:
        full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        advice = full * (
            ". The disk is full, and nothing half-written was kept. Free some space (see "
            "`whitebook cache info`) or move WHITEBOOK_CACHE, and repeat the command"
        )
        print(f"error: {error}{advice}", file=sys.stderr)
        sys.exit(1 if advice else 2)
