"""HTML pages in one style. Whatever is filled in stays text."""

from base64 import b64encode
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from alsweep import __version__


def filled(template: Path, **content: object) -> str:
    """The template may extend the layout in this folder."""
    environment = Environment(
        loader=FileSystemLoader([template.parent, Path(__file__).parent]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["base64"] = lambda data: b64encode(data).decode()
    return environment.get_template(template.name).render(content, version=__version__)
