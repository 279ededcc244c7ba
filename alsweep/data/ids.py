"""Ids for items that come without one."""

import hashlib
from collections import Counter


class ContentIds:
    """Names items by their text, so that sorting a file or adding to it renames nothing."""

    def __init__(self) -> None:
        self._uses: Counter[str] = Counter()

    def next(self, text: str) -> str:
        # The letter keeps a spreadsheet from taking an id such as 12e4 for a number.
        name = "t" + hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:10]
        self._uses[name] += 1
        return name if self._uses[name] == 1 else f"{name}-{self._uses[name]}"
