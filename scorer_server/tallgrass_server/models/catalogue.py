"""The models that Tallgrass knows by name, with the settings that their publishers serve."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from tallgrass.protocol.errors import UnknownModel
from tallgrass.scorers.domain import Domain, sprout_domain
from tallgrass.scorers.embedded import DEFAULT_MODEL


@dataclass(frozen=True)
class Temperatures:
    """The calibrated softmax temperature for each type of question."""

    choice: float = 1.0
    noul: float = 1.0
    score: float = 1.0


@dataclass(frozen=True)
class Card:
    """What is known of a model before its files are: where it is, and how to serve it."""

    repository: str
    revision: str = "main"
    bobcat: bool = False
    temperatures: Temperatures = field(default_factory=Temperatures)
    # Arguments for vLLM beyond those that every model gets.
    vllm: Mapping[str, object] = field(default_factory=dict)
    # The size of the download, for use before it is on disk.
    weights_gb: float = 0
    # The share of a 96 GB card that upstream gives this model beside one other.
    paired_gpu_memory: float | None = None
    # The longest prompt that a cascade gives it as the fast model, if it loses accuracy beyond.
    cascade_tokens: int | None = None
    # Of a model that ships in the package: where it is, what it is, and what it was made for.
    folder: Path | None = None
    description: str = ""
    domain: Domain | None = None

    @property
    def name(self) -> str:
        return self.repository.rpartition("/")[2]


BOBCAT_PREFIX = "sanghwa-na/bobcat"

_FP8_AT_LOAD = {"quantization": "fp8"}
_HYBRID_CACHE = {"mamba_cache_mode": "align", "prefix_match_unit": 16}
_SINCE_1_2 = {"attention_backend": "TRITON_ATTN", "max_num_seqs": 64}

_BOBCAT_1_1 = Card(
    "sanghwa-na/bobcat-1.1",
    bobcat=True,
    temperatures=Temperatures(1.2008, 1.2008, 1.2008),
    vllm=_FP8_AT_LOAD | _HYBRID_CACHE,
    weights_gb=54,
)
_FLASH_1_1 = Card(
    "sanghwa-na/bobcat-flash-1.1",
    bobcat=True,
    temperatures=Temperatures(0.8912, 0.8912, 0.8912),
    vllm=_FP8_AT_LOAD,
    weights_gb=51.6,
    paired_gpu_memory=0.40,
    cascade_tokens=2_048,
)
_FLASH_1_2 = Card(
    "sanghwa-na/bobcat-flash-1.2",
    bobcat=True,
    temperatures=Temperatures(choice=0.594604, noul=0.353553, score=0.529732),
    vllm=_FP8_AT_LOAD | _SINCE_1_2,
    weights_gb=51.6,
)

SMOLLM2 = Card(
    "HuggingFaceTB/SmolLM2-135M-Instruct",
    "12fd25f77366fa6b3b4b768ec3050bf629380bac",
    weights_gb=0.27,
)

SPROUT = Card(
    DEFAULT_MODEL,
    folder=Path(__file__).resolve().with_name("sprout"),
    description=sprout_domain().description,
    domain=sprout_domain(),
)

CATALOGUE = (
    SPROUT,
    SMOLLM2,
    _BOBCAT_1_1,
    replace(
        _BOBCAT_1_1,
        repository="sanghwa-na/bobcat-1.1-nvfp4",
        vllm=_HYBRID_CACHE,
        # An estimate, from 4.5 bits a weight and the layers that stay in BF16.
        weights_gb=20,
        paired_gpu_memory=0.46,
    ),
    _FLASH_1_1,
    replace(_FLASH_1_1, repository="sanghwa-na/bobcat-flash-1.1-fp8", vllm={}, weights_gb=27.2),
    _FLASH_1_2,
    replace(
        _FLASH_1_2, repository="sanghwa-na/bobcat-flash-1.2-fp8", vllm=_SINCE_1_2, weights_gb=27.2
    ),
    Card(
        "sanghwa-na/bobcat-1.3",
        "6bfa8035ec85ac777df910307d20b171d97c2a7b",
        bobcat=True,
        temperatures=Temperatures(choice=1.007793, noul=0.445449, score=1.023435),
        vllm=_FP8_AT_LOAD | _SINCE_1_2,
        # An estimate, from 31 billion weights in BF16.
        weights_gb=62,
    ),
)
NAMES = ", ".join(card.name for card in CATALOGUE)


def find_card(name: str) -> Card | None:
    """Look up a repository or its short name. Hugging Face ignores case, so this does too."""
    wanted = name.casefold()
    cards = (c for c in CATALOGUE if wanted in (c.name.casefold(), c.repository.casefold()))
    return next(cards, None)


def unknown_model(name: str) -> UnknownModel:
    return UnknownModel(
        f"unknown model {name!r}: it is no folder, no Hugging Face repository (OWNER/NAME) and "
        f"none of {NAMES}"
    )
