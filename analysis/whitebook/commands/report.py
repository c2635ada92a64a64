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
    VectorColumnOption,
    use_device,
)
from whitebook.files import protect


def report(
    model: Annotated[
        str, Argument(help="A model as for `sts`, or a .npy, CSV or Parquet file of vectors.")
    ],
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
    count_columns: Annotated[
        str | None,
        Option(
            metavar="WORD,COUNT", help="The columns of --counts, by name or by position from 1."
        ),
    ] = None,
    language: Annotated[
        str | None, Option(help="Take word frequencies from this language, such as de.")
    ] = None,
    tokenise: TokeniseOption = False,
    prompt: PromptOption = "",
    columns: ColumnsOption = None,
    vector_column: VectorColumnOption = None,
    encoding: EncodingOption = "utf-8-sig",
    device: DeviceOption = None,
) -> None:
    """Should you whiten this model? Write one HTML page that says, and print where it is."""
    from whitebook.commands import page
    from whitebook.commands.advising import Request
    from whitebook.outputs import Outputs

    Outputs(out, page.FILES).check()
    protect([out / name for name in page.FILES], [model, pairs, text, counts])
    use_device(device)
    asked = Request(
        model=model,
        pairs=pairs,
        text=text,
        counts=counts,
        language=language,
        tokenise=tokenise,
        prompt=prompt,
        columns=columns,
        encoding=encoding,
        count_columns=count_columns,
        vector_column=vector_column,
    )
    print(page.write(*asked.answer(), out))
