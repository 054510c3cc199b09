"""The manual: its links lead somewhere, and its guides stay short."""

import re
from pathlib import Path

from harness import ROOT

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])


def prose(page: Path) -> str:
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)


def anchors(page: Path) -> set[str]:
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def relative_links(page: Path) -> list[str]:
    return [link for link in re.findall(r"\]\(([^)\s]+)\)", prose(page)) if ":" not in link]


def resolves(page: Path, link: str) -> bool:
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


def test_every_relative_link_and_anchor_resolves() -> None:
    links = [(page, link) for page in PAGES for link in relative_links(page)]
    assert links
    assert not [f"{page}: {link}" for page, link in links if not resolves(page, link)]


def test_the_index_lists_every_page() -> None:
    docs = ROOT / "docs"
    pages = {str(page.relative_to(docs)) for page in docs.rglob("*.md")} - {"README.md"}
    assert pages <= set(relative_links(docs / "README.md"))


def test_the_guides_together_stay_under_8000_words() -> None:
    words = sum(len(page.read_text().split()) for page in ROOT.glob("docs/guides/*.md"))
    assert 0 < words < 8000
