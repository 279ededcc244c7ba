"""The status page: one HTML file that needs no other."""

from alsweep.project.page.build import status_page

__all__ = ["status_page"]
