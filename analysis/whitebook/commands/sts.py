"""``whitebook sts``."""

import json
from typing import Annotated

from typer import Argument, Option

from whitebook.commands.options import (
    ColumnsOption,
    DeviceOption,
    EncodingOption,
    ModelArgument,
    PromptOption,
    TokeniseOption,
    use_device,
)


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
    from whitebook.commands.evaluate import check_methods, evaluate
    from whitebook.data.catalogue import find_data, find_model

    names = check_methods([name.strip() for name in methods.split(",")])
    data = find_data(pairs, tokenise, columns=columns, encoding=encoding)
    use_device(device)
    found = evaluate(find_model(model, prompt=prompt), data, names)
    if as_json:
        print(json.dumps(found))
        return
    print(f"{found['model']} on {found['pairs']} pairs, text {found['text']}")
    for name, (low, high) in found["interval"].items():
        print(f"{name:<14}{found['spearman'][name]:6.2f}  (95%: {low:.2f} to {high:.2f})")
