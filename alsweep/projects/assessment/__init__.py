"""How good a project's model is, how good it will be, and which labels are probably wrong."""

from alsweep.projects.assessment.assessing import assess

__all__ = ["assess"]
