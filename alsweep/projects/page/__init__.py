"""The status page: one HTML file that needs no other."""

from alsweep.projects.page.build import status_page

__all__ = ["status_page"]
