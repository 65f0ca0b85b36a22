"""How well a model does on labels that it has not learned from."""

from wildear.workflows.evaluate.result import Evaluation
from wildear.workflows.evaluate.run import evaluate

__all__ = ["Evaluation", "evaluate"]
