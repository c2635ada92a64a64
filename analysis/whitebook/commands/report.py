"""``whitebook report``."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from whitebook.commands.options import (
    ColumnsOption,
    DeviceOption,
    EncodingOption,
    PromptOption,
    TokeniseOption,
    use_device,
)
from whitebook.files import protect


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
    from whitebook.commands import page
    from whitebook.commands.advising import Request
    from whitebook.commands.runner import check_folder

    check_folder(out, page.FILES)
    protect([out / name for name in page.FILES], [model, pairs, text, counts])
    use_device(device)
    asked = Request(model, pairs, text, counts, language, tokenise, prompt, columns, encoding)
    print(page.write(*asked.answer(), out))
