"""How a project stands, in the sentences that the terminal and the page share."""

from collections.abc import Iterator

from alsweep.project.agreement import AnnotatorAgreement
from alsweep.project.status import ScoreEstimate, Status
from alsweep.utils.wording import amount, counted

# Krippendorff's own thresholds (Human Communication Research 30(3), 2004).
_RELIABLE, _TENTATIVE = 0.8, 0.667


def progress(status: Status) -> Iterator[str]:
    kinds = {"existing": status.existing, "model-labelled": status.model_labelled}
    kinds["in part"] = status.partly_labelled
    among = ", ".join(f"{count:,} {kind}" for kind, count in kinds.items() if count)
    line = f"Labelled: {status.labelled:,} of {counted(status.pool, 'item')}"
    line += f" ({among})" * bool(among) + f"; {status.skipped:,} skipped" * bool(status.skipped)
    yield f"{line}."
    costs = []
    if status.total:
        costs.append(f"{amount(status.spent)} of {amount(status.total)} {status.unit}")
    if status.price:
        costs.append(f"a price of {amount(status.price)} {status.price_unit or ''}".strip())
    if costs:
        yield f"Spent: {', at '.join(costs)}."


def metric_name(estimate: ScoreEstimate) -> str:
    return estimate.metric.replace("_", "-").replace("f1", "F1")


def estimated(estimate: ScoreEstimate) -> str:
    value, low, high = (f"{100 * x:.0f}" for x in (estimate.value, estimate.low, estimate.high))
    if estimate.metric == "accuracy":
        finding = f"The model agrees with your annotators on about {value} of 100 new texts"
    else:
        score = f"{metric_name(estimate)} on new text"
        finding = f"Against your annotators, the model's {score} is about {value}"
    return f"{finding} (95% interval {low} to {high})"


def agreed(agreement: AnnotatorAgreement) -> str:
    alike = f"{agreement.agreed:,} of {counted(agreement.items, 'shared item')} got the same label"
    if agreement.alpha is None:
        return f"{alike}. Krippendorff's alpha needs two different labels."
    verdict = "low"
    if agreement.alpha >= _TENTATIVE:
        verdict = "good" if agreement.alpha >= _RELIABLE else "fair"
    return f"Krippendorff's alpha is {agreement.alpha:.2f}, which is {verdict}; {alike}."
