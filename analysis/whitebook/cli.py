"""The ``whitebook`` command. Each subcommand imports what it needs, so ``--help`` is instant."""

import errno
import json
import logging
import os
import sys
import warnings
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from whitebook.common import BuildError, InputError, log

app = typer.Typer(
    help="What does whitening remove from word embeddings? Run the study and build its book.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
data_app = typer.Typer(help="The registered models and data sets.", no_args_is_help=True)
app.add_typer(data_app, name="data")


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
EncodingOption = Annotated[str, Option(help="The text encoding of the file.")]


def _use(device: Device | None) -> None:
    if device:
        os.environ["WHITEBOOK_DEVICE"] = device
    if device in (Device.cuda, Device.mps):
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
    from_results: Annotated[
        Path | None, Option(metavar="DIR", help="Draw from a finished run, with no model.")
    ] = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="List the downloads and tasks, and stop.")
    ] = False,
) -> None:
    """Run the study, execute the chapters, build the book, and print where it is."""
    from whitebook.profile import load_profile, parse_yaml

    if from_results and (profile or changes or dry_run):
        raise InputError("--from-results computes nothing; drop --profile, --set and --dry-run")
    overrides = {}
    for change in changes or []:
        key, equals, value = change.partition("=")
        if not equals:
            raise InputError(f"--set takes KEY=VALUE, got {change!r}")
        overrides[key.strip()] = parse_yaml(value, f"--set {key}")
    settings = load_profile(profile or "quick", overrides)

    from whitebook import runner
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
    _use(device)
    print(runner.run(stored or Study(settings), chapters, out))


@app.command()
def sts(
    model: ModelArgument,
    pairs: Annotated[str, Argument(help="A registered data set, or a file of scored pairs.")],
    methods: Annotated[str, Option(help="Methods, with commas between.")] = "vanilla,wh",
    as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False,
    tokenise: Annotated[
        bool, Option("--tokenise", help="Lowercase and tokenise first, as the paper does.")
    ] = False,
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
    found = evaluate(find_model(model), data, names)
    if as_json:
        print(json.dumps(found))
        return
    print(f"{found['model']} on {found['pairs']} pairs, text {found['text']}")
    for name, (low, high) in found["interval"].items():
        print(f"{name:<14}{found['spearman'][name]:6.2f}  (95%: {low:.2f} to {high:.2f})")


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
    try:
        app()
    except (InputError, BuildError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
    except OSError as error:
        advice = "; free some space, or move WHITEBOOK_CACHE" * (error.errno == errno.ENOSPC)
        print(f"error: {error}{advice}", file=sys.stderr)
        sys.exit(1 if advice else 2)
