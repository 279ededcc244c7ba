"""The status page: one file to pass on, and the screen's page Progress."""

from alsweep.project.page.build import STYLE, status_page, status_sections

__all__ = ["STYLE", "status_page", "status_sections"]
