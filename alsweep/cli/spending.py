"""What chat servers will cost, and have cost."""

from collections import Counter

from alsweep.cli.output import shown
from alsweep.oracles.models.kept import KeptReplies
from alsweep.oracles.models.llm import Llm
from alsweep.study.planning.plan import Plan
from alsweep.study.planning.quotation import chat_annotators, quotations
from alsweep.utils.wording import amount, counted, listed


def print_estimate(plan: Plan) -> None:
    offers = quotations(plan.to_do)
    for offer in offers:
        llm, (sent, received) = offer.annotator, offer.tokens
        price = f"a price of about {_money(offer.price, plan)}"
        print(
            f"{llm.model} at {llm.url}: up to {counted(offer.items, 'new item')}, with about "
            f"{sent:,.0f} tokens sent and {received:,.0f} received, at "
            f"{price if llm.has_prices else 'no known price (give oracle.price_in and price_out)'}."
        )
    for llm, kept in _accounts(plan):
        due = sum(offer.price for offer in offers if offer.annotator.answers == llm.answers)
        if due and llm.cap is not None and kept.spent + due > llm.cap:
            left = _money(max(0, llm.cap - kept.spent), plan)
            print(f"oracle.cap={llm.cap:g} leaves {left}, so the sweep may stop short.")
    print_spent(plan)


def print_spent(plan: Plan) -> None:
    for _, kept in _accounts(plan):
        if not (replies := list(kept)):
            continue
        sent, received = sum(r.tokens_in for r in replies), sum(r.tokens_out for r in replies)
        price = f", at a price of {_money(kept.spent, plan)}" * bool(kept.spent)
        print(
            f"\n{shown(kept.file)} keeps {counted(len(replies), 'request')} so far, with "
            f"{sent:,} tokens sent and {received:,} received{price}."
        )
        if others := sorted({reply.other_model for reply in replies} - {""}):
            print(f"The server says that {listed(others)} answered. Is that your oracle.model?")
        if faults := Counter(reply.fault for reply in replies if reply.is_final and reply.fault):
            print(
                f"The model abstained on {counted(faults.total(), 'item')}. Most often its reply "
                f"was refused because {faults.most_common(1)[0][0]}."
            )


def _accounts(plan: Plan) -> list[tuple[Llm, KeptReplies]]:
    """Each file of kept replies, with an annotator that adds to it."""
    users = {llm.answers: llm for run in plan.runs for llm in chat_annotators(run)}
    return [(llm, llm.kept(plan.options.folder)) for llm in users.values()]


def _money(price: float, plan: Plan) -> str:
    return f"{amount(price)} {plan.runs[0].context.components.price.unit or ''}".rstrip()
