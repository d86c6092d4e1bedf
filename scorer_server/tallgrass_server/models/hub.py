"""Downloads from Hugging Face, into its usual cache."""

from contextlib import suppress
from pathlib import Path

from huggingface_hub import errors, is_offline_mode, set_client_factory, snapshot_download

# Whichever the hub uses: httpx, or from its version 2 the fork httpx2.
from huggingface_hub.utils import httpx
from huggingface_hub.utils import logging as hub_logging

from tallgrass.protocol.errors import ScorerError, TallgrassError, UnknownModel
from tallgrass.system.console import progress
from tallgrass.transport.web import WebTransport
from tallgrass_server.models.catalogue import Card, unknown_model
from tallgrass_server.models.folder import missing_files

_SMALL_FILES = ["*.json", "*.jinja"]
# Safetensors only: the other weight formats can run code when they are loaded.
_WEIGHTS = ["model*.safetensors"]


def snapshot(card: Card, *, weights: bool, refresh: bool) -> Path:
    """The model's folder. A whole copy in the cache needs no network, unless `refresh` is set."""
    patterns = _SMALL_FILES + (_WEIGHTS if weights else [])
    # Its notices about tokens and retries would bury our own one-line errors.
    hub_logging.set_verbosity_error()
    set_client_factory(_client)

    def get(local: bool) -> Path:
        return Path(
            snapshot_download(
                card.repository,
                revision=card.revision,
                allow_patterns=patterns,
                local_files_only=local,
            )
        )

    if not refresh:
        with suppress(OSError, errors.HFValidationError):
            cached = get(local=True)
            if not missing_files(cached, weights=weights):
                return cached
    progress.print(f"Getting the {'weights' if weights else 'tokenizer'} of {card.repository}")
    try:
        return get(local=False)
    except errors.GatedRepoError:
        raise TallgrassError(
            f"{card.repository} is gated: accept its terms on Hugging Face and set HF_TOKEN"
        ) from None
    except errors.RevisionNotFoundError:
        raise UnknownModel(f"{card.repository} has no revision {card.revision!r}") from None
    except (errors.RepositoryNotFoundError, errors.HFValidationError):
        raise unknown_model(card.repository) from None
    except ScorerError as error:
        raise type(error)(f"cannot get {card.repository} from Hugging Face: {error}") from None
    except (OSError, httpx.HTTPError) as error:
        cause = str(error.__cause__ or error).strip().partition("\n")[0]
        raise TallgrassError(
            f"cannot get {card.repository} from Hugging Face ({cause}); check the name and the "
            "network, or give a folder that holds the model"
        ) from None


def _client() -> httpx.Client:
    """The hub's usual client, with our reading of the proxy variables."""
    hooks = {"request": [_refuse_if_offline]}
    return httpx.Client(
        transport=WebTransport(httpx), event_hooks=hooks, follow_redirects=True, timeout=None
    )


def _refuse_if_offline(request: httpx.Request) -> None:
    if is_offline_mode():
        raise errors.OfflineModeIsEnabled("$HF_HUB_OFFLINE is set")
