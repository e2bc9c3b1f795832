"""A report as one HTML file that needs nothing else."""

import base64
import io
import re
from collections.abc import Sequence

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from qbc_labeling.display import visible
from qbc_labeling.images import UnreadableImageError, read_image
from qbc_reporting.content.blocks import Chapter, rows_shown
from qbc_reporting.svg_chart import lay_out

_THUMBNAIL_PIXELS = 320
_COMMAND = re.compile(r"`(qbc \w+ [^`]+|bias_variance)`")


def render_page(chapters: Sequence[Chapter]) -> str:
    environment = Environment(
        loader=PackageLoader("qbc_reporting"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda v: v if isinstance(v, Markup) else visible(v, one_line=True),
    )
    environment.filters["kind"] = lambda block: type(block).__name__.lower()
    environment.filters["laid_out"] = lay_out
    environment.globals["rows_shown"] = rows_shown
    environment.filters["commands"] = _commands
    environment.filters["breakable"] = _breakable
    environment.filters["thumbnail"] = _thumbnail
    return environment.get_template("report.html").render(chapters=chapters)


def _thumbnail(path: str) -> str | None:
    """The page holds it, made afresh and so without the file's EXIF. None if it can't be read."""
    try:
        image = read_image(path, _THUMBNAIL_PIXELS)
    except UnreadableImageError:
        return None
    image.thumbnail((_THUMBNAIL_PIXELS, _THUMBNAIL_PIXELS))
    image.info.clear()
    image.save(file := io.BytesIO(), "JPEG", quality=85)
    return f"data:image/jpeg;base64,{base64.b64encode(file.getvalue()).decode()}"


def _breakable(text: str) -> Markup:
    """The text, escaped, and free to wrap after an underscore as it would after a space."""
    return escape(visible(text, one_line=True)).replace("_", Markup("_<wbr>"))


def _commands(text: str) -> Markup:
    """The text, escaped, with the commands that it suggests set as code."""
    return Markup(_COMMAND.sub(r"<code>\1</code>", str(escape(visible(text, one_line=True)))))
