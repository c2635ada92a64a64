"""Running a chapter's open cells in this process, on the published edition."""

from whitebook.commands import notebooks


def run_open_cells(chapter, old="", new=""):
    """The names that the cells define. ``old`` and ``new`` are a reader's edit to an open cell."""
    cells = [cell for cell in notebooks.source(chapter).cells if cell.cell_type == "code"]
    tagged = [(set(cell.metadata.get("tags", [])), cell.source) for cell in cells]
    assert any(old in source for tags, source in tagged if "show" in tags)
    names = {}
    for tags, source in tagged:
        if tags & {"parameters", "setup", "show"}:
            exec(source.replace(old, new) if "show" in tags else source, names)
    return names
