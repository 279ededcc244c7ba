"""The tables on model annotators: what each budget buys, and their agreement with gold."""

from collections.abc import Sequence

from alsweep.pages.tables import Table
from alsweep.study.report.statistics.purchases import Market
from alsweep.study.report.statistics.teachers import Teaching
from alsweep.study.report.tables import estimate_cell, p_value_cell
from alsweep.utils.wording import amount, points


def price_table(market: Market, name: str) -> Table:
    view = market.view
    return Table(
        name,
        f"The variant with the best mean {view.score_name} for each budget, and its lead over the "
        "next, in points with a 95% interval. The p-values are corrected for the number of "
        "budgets (Holm).",
        ["Budget", "Best buy", "Next", "Lead is", "Score", "Lead", "p"],
        [
            [
                view.axis.quantity(*each.span),
                *(each.variant.name, each.baseline.name),
                "clear" if each.verdict == "better" else "not clear",
                estimate_cell(market.score(each.variant, each.span[0])),
                *(estimate_cell(each.difference), p_value_cell(each.p_adjusted)),
            ]
            for each in market.best_buys
        ],
        text_columns=4,
    )


def agreement_table(teachings: Sequence[Teaching]) -> Table:
    return Table(
        "annotators",
        "The annotator's answers against the gold labels, in points, as means over seeds. Recall "
        "is the share of a gold label that the annotator found. The last column is for the model "
        "that was trained, at the last episode.",
        ["Variant", "Label", "In gold", "Precision", "Recall", "F1", "Trained model's F1"],
        [
            [
                *(each.variant.name, label, amount(count)),
                *(points(each.teacher(f"{name}{of}")) for name in ("precision", "recall", "f1")),
                points(each.student(f"f1{of}")),
            ]
            for each in teachings
            for label, of, count in [
                ("all labels", "", sum(each.counts.values())),
                *((label, f":{label}", count) for label, count in each.counts.items()),
            ]
        ],
        text_columns=2,
    )


def agreement_notes(teachings: Sequence[Teaching]) -> list[str]:
    return [
        f"In {each.variant.name}, {each.name} answered {amount(each.answered)} {each.split} items "
        f"and abstained on {amount(each.abstained)}. Its accuracy against the gold labels is "
        f"{points(each.teacher('accuracy'))}%."
        for each in teachings
    ]
