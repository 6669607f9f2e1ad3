"""The tasks' last layers and losses. Only these need torch, so a task can check and score data without it."""

from typing import TYPE_CHECKING

from ablate.exports import lazy_exports

if TYPE_CHECKING:
    from ablate.tasks.heads.clips import ClassHead, EmbeddingHead, NumberHead, TagHead
    from ablate.tasks.heads.ctc import CtcHead
    from ablate.tasks.heads.frames import FrameHead
    from ablate.tasks.heads.head import Head, class_weights
else:
    __getattr__, __dir__ = lazy_exports(__name__)

__all__ = ["ClassHead", "CtcHead", "EmbeddingHead", "FrameHead", "Head", "NumberHead", "TagHead", "class_weights"]
