"""Makes a site of pages whose links are written for reading in the repository."""

import os
import re
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page

ROOT = Path(__file__).resolve().parent.parent
DOCS = ROOT / "docs"
FROM_THE_ROOT = {"index.md": ROOT / "README.md", "changelog.md": ROOT / "CHANGELOG.md"}
IMAGE = '<img src="'  # HTML, where a picture needs a width. MkDocs leaves its path alone.
LINK = re.compile(r"\[(?P<text>[^\[\]]*)\]\((?!https?:)(?P<path>[^)#\s]+)(?P<anchor>#[^)]*)?\)")


def on_files(files: Files, config: MkDocsConfig) -> Files:
    """Add the README and the changelog as pages."""
    for name, path in FROM_THE_ROOT.items():
        files.append(File.generated(config, name, abs_src_path=str(path)))
    return files


def on_page_markdown(markdown: str, page: Page, config: MkDocsConfig, files: Files) -> str:
    """Point each link at the site's copy of its file. A link to source code becomes its text."""
    source = FROM_THE_ROOT.get(page.file.src_uri, DOCS / page.file.src_uri)
    on_site = {path: DOCS / name for name, path in FROM_THE_ROOT.items()}

    def relink(link: re.Match[str]) -> str:
        target = (source.parent / link["path"]).resolve()
        if not target.exists():
            return link[0]  # for MkDocs to report
        target = on_site.get(target, target)
        if not target.is_relative_to(DOCS):
            return link["text"]
        path = Path(os.path.relpath(target, (DOCS / page.file.src_uri).parent)).as_posix()
        return f"[{link['text']}]({path}{link['anchor'] or ''})"

    return LINK.sub(relink, markdown).replace(f"{IMAGE}{DOCS.name}/", IMAGE)
