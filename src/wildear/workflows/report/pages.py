"""What wildear's pages share: their templates, and the mark by which a rerun knows its own."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from wildear.errors import WildearError
from wildear.recordings.metadata.note import one_line

if TYPE_CHECKING:
    import jinja2

_MARK = b'<meta name="generator" content="wildear '


def check_page(path: Path, *, overwrite: bool) -> None:
    """Stop, before any work is done, if someone else's page is in the way."""
    if path.exists() and not overwrite:
        with path.open("rb") as file:
            if _MARK not in file.read(1024):
                raise WildearError(f"{path} was not written by wildear: choose another output, or add --overwrite.")


def template(package: str, name: str, **filters: Callable[..., Any]) -> "jinja2.Template":
    """From a package's `templates`. It may include those of the report, such as the style sheet."""
    import jinja2

    loader = jinja2.ChoiceLoader([jinja2.PackageLoader(each, "templates") for each in (package, __package__)])
    environment = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters |= {"printable": one_line, **filters}
    return environment.get_template(name)
