"""Which frames of a run's timeline go into its video."""

from dataclasses import dataclass
from math import ceil

from tallgrass import InputError
from tallgrass_harness.plugins.panel import FRAMES_A_SECOND, Clip
from tallgrass_harness.viewer.log_index import LogIndex

PICTURES_A_SECOND = 30
# In the timeline's frames to one picture.
_REAL_TIME = FRAMES_A_SECOND / PICTURES_A_SECOND
_FASTEST = 12 * _REAL_TIME
_HIGHLIGHT_SECONDS = 240


@dataclass(frozen=True)
class TimedClip:
    """A clip at its speed: the frame that each of its pictures shows."""

    frames: list[int]
    caption: str = ""


def whole(index: LogIndex) -> list[TimedClip]:
    """The run from its first decision to its last, at the speed that its game sets."""
    stride = index.panel.video_speed * _REAL_TIME
    last = index.rows[-1]
    frames = _frames(index.rows[0].start, last.end, stride)
    # It shows how the game ended, so it is not passed over however short it is.
    return [TimedClip(frames if frames[-1] >= last.start else [*frames, last.end])]


def highlights(index: LogIndex) -> list[TimedClip]:
    """The game's clips, fitted into four minutes. None is slower than real time."""
    if not (clips := list(index.panel.highlights(index.rows))):
        raise InputError(f"{index.run.path} has reached no milestone; leave --highlights out")
    pictures, weights = _HIGHLIGHT_SECONDS * PICTURES_A_SECOND, sum(c.weight for c in clips)
    return [_fitted(clip, pictures * clip.weight // weights) for clip in clips]


def _fitted(clip: Clip, pictures: int) -> TimedClip:
    """The clip in at most so many pictures. One that is too long to follow loses its start."""
    start = max(clip.start, clip.end - int(pictures * _FASTEST))
    stride = max(_REAL_TIME, (clip.end - start) / max(1, pictures))
    return TimedClip(_frames(start, clip.end, stride), clip.caption)


def _frames(start: int, end: int, stride: float) -> list[int]:
    return [start + int(number * stride) for number in range(max(1, ceil((end - start) / stride)))]
