"""The models that Tallgrass knows by name, with the settings that their publishers serve."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Temperatures:
    """The calibrated softmax temperature for each type of question."""

    choice: float = 1.0
    noul: float = 1.0
    score: float = 1.0


@dataclass(frozen=True)
class Card:
    repository: str
    revision: str = "main"
    bobcat: bool = False
    temperatures: Temperatures = field(default_factory=Temperatures)
    # Arguments for vLLM beyond those that every model gets.
    vllm: Mapping[str, object] = field(default_factory=dict)
    # The share of a 96 GB card that upstream gives this model beside one other.
    paired_gpu_memory: float | None = None
    # Of a model that ships in the package: where it is, and what it is.
    folder: Path | None = None
    description: str = ""

    @property
    def name(self) -> str:
        return self.repository.rpartition("/")[2]


BOBCAT_PREFIX = "sanghwa-na/bobcat"

_QWEN = Temperatures(1.2008, 1.2008, 1.2008)
_FLASH = Temperatures(0.8912, 0.8912, 0.8912)
_FP8_AT_LOAD = {"quantization": "fp8"}
_HYBRID_CACHE = {"mamba_cache_mode": "align", "prefix_match_unit": 16}

DEFAULT = Card("HuggingFaceTB/SmolLM2-135M-Instruct", "12fd25f77366fa6b3b4b768ec3050bf629380bac")

# The embedded scorer's default.
SPROUT = Card(
    "sprout",
    folder=Path(__file__).resolve().with_name("sprout"),
    description="a small player of Showdown and Gold, and no general model",
)

CATALOGUE = (
    SPROUT,
    DEFAULT,
    Card(
        "sanghwa-na/bobcat-1.1",
        bobcat=True,
        temperatures=_QWEN,
        vllm=_FP8_AT_LOAD | _HYBRID_CACHE,
    ),
    Card(
        "sanghwa-na/bobcat-1.1-nvfp4",
        bobcat=True,
        temperatures=_QWEN,
        vllm=_HYBRID_CACHE,
        paired_gpu_memory=0.46,
    ),
    Card(
        "sanghwa-na/bobcat-flash-1.1",
        bobcat=True,
        temperatures=_FLASH,
        vllm=_FP8_AT_LOAD,
        paired_gpu_memory=0.40,
    ),
    Card(
        "sanghwa-na/bobcat-flash-1.1-fp8",
        bobcat=True,
        temperatures=_FLASH,
        paired_gpu_memory=0.40,
    ),
    Card(
        "sanghwa-na/bobcat-flash-1.2",
        bobcat=True,
        temperatures=Temperatures(choice=0.594604, noul=0.353553, score=0.529732),
    ),
    Card(
        "sanghwa-na/bobcat-1.3",
        "6bfa8035ec85ac777df910307d20b171d97c2a7b",
        bobcat=True,
        temperatures=Temperatures(choice=1.007793, noul=0.445449, score=1.023435),
        vllm={**_FP8_AT_LOAD, "attention_backend": "TRITON_ATTN", "max_num_seqs": 64},
    ),
)


def find_card(name: str) -> Card | None:
    """Look up a repository or its short name. Hugging Face ignores case, so this does too."""
    wanted = name.casefold()
    cards = (c for c in CATALOGUE if wanted in (c.name.casefold(), c.repository.casefold()))
    return next(cards, None)
