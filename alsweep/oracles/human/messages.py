"""What the person at the terminal is told."""

from collections.abc import Sequence

from alsweep.core.corpus import Corpus
from alsweep.data.formats.record import quoted
from alsweep.oracles.human.channels import Channel, items_of
from alsweep.oracles.human.outbox import in_words
from alsweep.oracles.ledger import Ledger
from alsweep.oracles.opinions import Change, Review, in_dispute
from alsweep.utils.wording import counted, listed

_CHANGES_SHOWN = 10


def what_to_do(asked: Sequence[str], ledger: Ledger, channel: Channel, review: Review) -> str:
    missing = [key for key in asked if key not in ledger.answers]
    some = f" (such as {', '.join(missing[:3])})" if len(missing) < len(asked) else ""
    number = next(n for n, batch in enumerate(ledger.batches, start=1) if missing[0] in batch)
    lines = [f"{len(missing)} of {len(asked)} items need a label{some}."]
    lines += [*channel.directions(number), *ledger.notes]
    if disputed := [key for key, history in ledger.opinions.items() if in_dispute(history)]:
        lines.append(
            f"Answers conflict on {counted(len(disputed), 'item')} ({listed(disputed, 5)}). "
            f"Settle that at any time in {review.file}"
        )
    return "\n  ".join(lines)


def change_lines(changes: Sequence[Change], corpus: Corpus) -> list[str]:
    items = items_of([change.key for change in changes], corpus)
    lines = [
        f"{change.key} {quoted(item.text)} changed from {in_words(item, change.old, corpus)} to "
        f"{in_words(item, change.new, corpus)} ({change.by}, in {change.source})."
        for change in changes[:_CHANGES_SHOWN]
        if (item := items.get(change.key))
    ]
    if len(changes) > _CHANGES_SHOWN:
        lines.append(f"{counted(len(changes) - _CHANGES_SHOWN, 'more label')} changed.")
    return lines
