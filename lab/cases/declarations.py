"""Everything in a tool list but its schemas: names, descriptions, optional fields and the list itself."""

from collections.abc import Iterator
from typing import Any

from .case import ABSENT, Case, Server, tool
from .schemas import spelt

NAMES = {
    "dot": "books.find",
    "space": "find books",
    "slash": "books/find",
    "colon": "books:find",
    "accent": "bücher",
    "chinese": "查找",
    "emoji": "find📚",
    "digit-first": "3d_find",
    "empty": "",
}
PAIRS = {
    "same": ("find_books", "find_books"),
    "dot-underscore": ("books.find", "books_find"),
    "dot-dash": ("books.find", "books-find"),
    "space-underscore": ("find books", "find_books"),
    "space-dash": ("find books", "find-books"),
    "space-slash": ("find books", "find/books"),
    "colon-underscore": ("books:find", "books_find"),
    "dash-underscore": ("find-books", "find_books"),
    "one-two-spaces": ("find books", "find  books"),
    "one-two-underscores": ("find_books", "find__books"),
    "case": ("find_books", "Find_Books"),
    "chinese": ("查找", "借阅"),
    "long-middle": ("a" * 35 + "one" + "b" * 35, "a" * 35 + "two" + "b" * 35),
    "long-end": ("a" * 70 + "one", "a" * 70 + "two"),
}
ICON = "https://docs.example/icon.png"
WRONG_FIELDS: dict[str, list[Any]] = {
    "name": [ABSENT, None, 5],
    "description": [None, 5, ["a"]],
    "title": [None, 5],
    "_meta": [None, "a", []],
    "annotations": [None, "a", [], {"title": None}, {"title": 5}, {"readOnlyHint": None}, {"readOnlyHint": "true"}]
    + [{"destructiveHint": 0}, {"audience": 5}],
    "execution": [None, "a", {"taskSupport": None}, {"taskSupport": "always"}, {"taskSupport": "required"}],
    "icons": [None, "a", {}, ["a"], [{}], [{"src": 5}], [{"src": "javascript:a"}], [{"src": ICON, "sizes": "48x48"}]]
    + [[{"src": ICON, "theme": "blue"}], [{"src": ICON, "mimeType": None}]],
    "colour": ["green"],
}
WRONG_PAGES: dict[str, list[Any]] = {
    "nextCursor": [None, 5],
    "_meta": [None, "a"],
    "tools": [ABSENT, None, {}, "a"],
}


def cases() -> Iterator[Case]:
    for label, name in NAMES.items():
        yield Case(f"name/{label}", [Server([tool(name=name)])])
    # With a server name of 4 characters, these lie on both sides of each client's and each API's limit.
    for length in (53, 54, 55, 59, 60, 65, 117, 118, 123, 124, 129):
        yield Case(f"name/{length}", [Server([tool(name="a" * length)])])
    for label, names in PAIRS.items():
        yield Case(f"names/{label}", [Server([tool(name=name) for name in names])])
    for label, servers in {
        "same-tool": [("books", "find"), ("films", "find")],
        "underscore": [("town_hall", "find"), ("town", "hall_find")],
        "two-underscores": [("city__hall", "find"), ("city", "hall__find")],
        "dash": [("main-hall", "find"), ("main", "hall-find")],
        "dot-underscore": [("old.hall", "find"), ("old_hall", "find")],
        "dot-dash": [("new.hall", "find"), ("new-hall", "find")],
    }.items():
        yield Case(f"servers/{label}", [Server([tool(name=name)], name=server) for server, name in servers])
    yield Case("servers/long-name", [Server([tool()], name="county-lending-library-" * 3)])
    yield Case("description/absent", [Server([tool(description=ABSENT)])])
    yield Case("description/empty", [Server([tool(description="")])])
    yield Case("description/long", [Server([tool(description="Finds books. " * 1600)])])
    for key, values in WRONG_FIELDS.items():
        for value in values:
            yield Case(f"field/{key}={spelt(value).replace(ICON, 'URL')}", [Server([tool(**{key: value})])])
    yield Case("field/app-only", [Server([tool(_meta={"ui": {"visibility": ["app"]}})])])
    for item in (None, "find_books"):
        yield Case(f"list/item={spelt(item)}", [Server([item])])
    for key, values in WRONG_PAGES.items():
        for value in values:
            # A client that cannot read `_meta` waits for another answer, and holds up the turn.
            yield Case(f"list/{key}={spelt(value)}", [Server(page={key: value})], is_alone=key == "_meta")
    for count in (130, 520):
        yield Case(f"list/{count}-tools", [Server([tool(name=f"find_{n}") for n in range(count)])], is_alone=True)
