"""A tree's read-set as text, JSON and Markdown."""

from __future__ import annotations

from collections.abc import Iterator

from goalint.analyses.env.model import Read, Write
from goalint.base.colour import Paint
from goalint.base.escape import counted, json_text, markdown_code, markdown_text, printable
from goalint.base.places import Role
from goalint.check.reads import Listing

FORMATS = ("text", "json", "markdown")


def render(listing: Listing, format: str, paint: Paint) -> str:
    if format == "json":
        return json_text(_document(listing))
    return "\n".join(_markdown(listing) if format == "markdown" else _text(listing, paint)) + "\n"


def use_as_json(use: Read | Write) -> dict[str, object]:
    """The JSON fields of one read or write of a key."""
    fields: dict[str, object] = {"path": use.site.path, "line": use.site.line, "via": use.via, "role": use.role}
    if isinstance(use, Write):
        fields |= {"reaches_launch": bool(use.launches), "operator": use.operator}
    return fields


def _document(listing: Listing) -> dict[str, object]:
    return {
        "version": 1,
        "keys": {
            key: {"readers": [*map(use_as_json, uses.readers)], "writers": [*map(use_as_json, uses.writers)]}
            for key, uses in listing.keys.items()
        },
        "unresolved": [{**use_as_json(read), "template": read.key} for read in listing.unresolved],
        "escapes": [
            {
                "path": each.site.path,
                "line": each.site.line,
                "role": each.role,
                "reason": each.via,
                "template": each.key,
            }
            for each in listing.escapes
        ],
        "gaps": [gap._asdict() for gap in listing.gaps],
    }


def _place(use: Read | Write) -> str:
    return f"{use.site.path}:{use.site.line}"


def _remarks(use: Read | Write) -> str:
    """How a key is read or set, such as `os.getenv, in a test`."""
    remarks = [
        use.via,
        "" if use.role is Role.PRODUCTION else f"in {'an' if use.role is Role.EXAMPLE else 'a'} {use.role}",
    ]
    if isinstance(use, Read):
        remarks.append("the key is assembled" if use.assembled else "only copied" if use.copies else "")
        remarks.append("" if not use.idle else "only cleared" if use.exact else "nothing calls it")
    elif use.operator:
        remarks.append("the operator's setting")
    else:
        remarks.append("never runs" if use.dead else "reaches a launch" if use.launches else "")
    return ", ".join(filter(None, remarks))


def _chosen(listing: Listing) -> str:
    return f"{listing.role or ''} {listing.only or 'readers and writers'}".strip()


def _summary(listing: Listing) -> str:
    readers = (read for uses in listing.keys.values() for read in uses.readers)
    read = len({read.key for read in readers if read.role is Role.PRODUCTION and not read.idle})
    is_counted = listing.only != "writers" and listing.role in (None, Role.PRODUCTION)
    chosen = f", by its {_chosen(listing)}" if listing.only or listing.role else ""
    return (
        f"{counted(len(listing.keys), 'key')} in {listing.tree}{chosen}"
        f"{f', {read} read by production code' if is_counted else ''}; "
        f"{counted(len(listing.unresolved), 'unresolved read')}, {counted(len(listing.gaps), 'gap')}"
        + (f", {counted(len(listing.escapes), 'escape')}" if listing.escapes else "")
    )


def _text(listing: Listing, paint: Paint) -> Iterator[str]:
    for key, uses in listing.keys.items():
        yield paint(printable(key), "bold")
        for verb, found in (("read", uses.readers), ("set ", uses.writers)):
            yield from (
                f"  {verb}  {printable(_place(use))}  {paint(printable(_remarks(use)), 'dim')}" for use in found
            )
        if not any(uses):
            yield f"  no {_chosen(listing)}" if listing.only or listing.role else "  no reader or writer"
    if listing.unresolved:
        yield f"\n{paint('unresolved', 'yellow')}"
        yield from (printable(f"  {read.key}  {_place(read)}  {_remarks(read)}") for read in listing.unresolved)
    if listing.escapes:
        yield f"\n{paint('escapes, where other keys may be read', 'yellow')}"
        yield from (printable(f"  {_place(each)}  {_remarks(each)}") for each in listing.escapes)
    if listing.gaps:
        yield f"\n{paint('not analysed', 'yellow')}"
        yield from (printable(f"  {gap.path}:{gap.line}  {gap.reason}") for gap in listing.gaps)
    yield f"\n{printable(_summary(listing))}"


def _markdown(listing: Listing) -> Iterator[str]:
    yield from (markdown_text(_summary(listing)), "", "| Key | Use | Place | How |", "|---|---|---|---|")
    listed: list[Read | Write] = []
    for uses in listing.keys.values():
        listed += uses.readers
        listed += uses.writers
    listed += listing.unresolved
    for use in listed:
        key, place = (markdown_code(text, in_table=True) for text in (use.key, _place(use)))
        yield f"| {key} | {'read' if isinstance(use, Read) else 'set'} | {place} | {markdown_text(_remarks(use))} |"
    if listing.escapes:
        yield from ("", "Escapes, where other keys may be read:")
        yield from (f"- {markdown_code(_place(each))}: {markdown_text(_remarks(each))}" for each in listing.escapes)
    if listing.gaps:
        yield from ("", "Not analysed:")
        yield from (f"- {markdown_code(f'{gap.path}:{gap.line}')}: {markdown_text(gap.reason)}" for gap in listing.gaps)
