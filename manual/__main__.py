"""Write the pages of the docs that come from the code."""

from pathlib import Path

import tyro

from manual.gallery import draw_gallery, gallery_page
from manual.settings import settings_page

DOCS = Path(__file__).resolve().parent.parent / "docs"


def main(pictures: bool = False) -> None:
    """Write docs/settings.md and docs/gallery.md.

    Args:
        pictures: Also draw the gallery's pictures.
    """
    for name, text in {"settings.md": settings_page(), "gallery.md": gallery_page()}.items():
        (DOCS / name).write_text(text, encoding="utf-8", newline="\n")
    if pictures:
        draw_gallery(DOCS / "images" / "gallery")


if __name__ == "__main__":
    tyro.cli(main)
