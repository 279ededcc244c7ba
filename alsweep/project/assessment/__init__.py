"""How good a project's model is, how good it will be, and which labels are probably wrong."""

from alsweep.project.assessment.assessing import assess

__all__ = ["assess"]
