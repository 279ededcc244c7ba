"""Several encodings side by side."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from annotated_types import MinLen

from alsweep.config.identity import NamesItsInputs, deciding_settings, settings_of
from alsweep.core.needs import Need, stated
from alsweep.core.tasks import TASKS
from alsweep.core.texts import Texts
from alsweep.encodings.base import Encoder, Encoding, Pretrained, as_encoding
from alsweep.encodings.checkpoints import Checkpoint
from alsweep.encodings.shards import Shards
from alsweep.utils.arrays import Matrix, is_sparse
from alsweep.utils.cache import scratch_matrix
from alsweep.utils.hardware import Hardware


@dataclass(frozen=True)
class Joined(Encoding, Pretrained, NamesItsInputs):
    """Each row is the parts' rows, one after another. It is sparse if one of them is."""

    parts: Annotated[list[Any], MinLen(1)]

    def __post_init__(self) -> None:
        for part in self.parts:
            if isinstance(part, str) or not hasattr(part, "encode"):
                raise ValueError(f"each part needs the _target_ of an encoding, unlike {part!r}")

    @property
    def tasks(self) -> list[str]:
        return [t for t in TASKS if all(t in getattr(part, "tasks", TASKS) for part in self.parts)]

    @property
    def provides(self) -> list[Need]:
        return [Need.DENSE] * all(Need.DENSE in stated(part, "provides") for part in self.parts)

    @property
    def uses(self) -> list[str]:
        return [word for part in self.parts for word in stated(part, "uses")]

    def input_names(self) -> dict[str, object]:
        kinds = [(type(part), settings_of(part)) for part in self.parts]
        return {"parts": [deciding_settings(kind, given, kind.__name__) for kind, given in kinds]}

    def checkpoints(self, hardware: Hardware) -> list[Checkpoint]:
        return [each for part in self._pretrained for each in part.checkpoints(hardware)]

    def licences(self, hardware: Hardware) -> dict[str, str | None]:
        return dict(each for part in self._pretrained for each in part.licences(hardware).items())

    def download(self) -> None:
        for part in self._pretrained:
            part.download()

    def coverage(self, texts: Texts) -> str | None:
        return "\n".join(filter(None, (part.coverage(texts) for part in self._pretrained))) or None

    def key(self, hardware: Hardware) -> object:
        return [part.key(hardware) for part in self._encodings]

    def encoder(self, pool: Texts, hardware: Hardware) -> Encoder:
        return JoinedEncoder([part.encoder(pool, hardware) for part in self._encodings])

    def rows(self, texts: Texts, pool: Texts, hardware: Hardware) -> Matrix:
        blocks = [part.rows(texts, pool, hardware) for part in self._encodings]
        if any(map(is_sparse, blocks)):
            return _side_by_side(blocks)
        width = sum(block.shape[1] for block in blocks)
        return np.concatenate(blocks, axis=1, out=scratch_matrix(len(blocks[0]), width))

    def shards(self, texts: Texts, hardware: Hardware) -> list[Shards]:
        return [each for part in self._encodings for each in part.shards(texts, hardware)]

    @property
    def _encodings(self) -> list[Encoding]:
        return list(map(as_encoding, self.parts))

    @property
    def _pretrained(self) -> Sequence[Pretrained]:
        return [part for part in self.parts if isinstance(part, Pretrained)]


@dataclass
class JoinedEncoder(Encoder):
    parts: list[Encoder]

    def rows(self, texts: Texts) -> Matrix:
        return _side_by_side([part.rows(texts) for part in self.parts])


def _side_by_side(blocks: Sequence[Matrix]) -> Matrix:
    if not any(map(is_sparse, blocks)):
        return np.hstack(blocks)
    from scipy.sparse import csr_array, hstack

    return hstack([csr_array(block) for block in blocks])
