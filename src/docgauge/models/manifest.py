"""A trained model as a folder: `model.json`, and the weights that it names. Nothing in it is ever run."""

import json
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, Field, ValidationError

import docgauge
from docgauge.catalogue.versions import code_version, is_built_in
from docgauge.datasets.recipe import Recipe
from docgauge.disk import checksum, flush, replacing, require_folder
from docgauge.errors import InputError
from docgauge.models import state
from docgauge.ownership import require_ours
from docgauge.settings import Configurable

FORMAT, FORMAT_VERSION = "docgauge-model", 1
MANIFEST = "model.json"


class Manifest(BaseModel):
    format: str
    format_version: int
    docgauge: str
    model: str
    built_in: bool
    code_version: str
    inputs_digest: str
    params: dict[str, Any]
    weights_sha256: Annotated[str, Field(pattern="^[0-9a-f]{64}$")]
    recipe: Annotated[Recipe, BeforeValidator(lambda held: Recipe.stored(held) if isinstance(held, dict) else held)]
    vocabulary: tuple[str, ...]

    @property
    def weights(self) -> str:
        return f"weights-{self.weights_sha256[:16]}.npz"


def require_writable(folder: Path) -> None:
    require_folder(folder)
    require_ours(folder / MANIFEST, lambda file: FORMAT.encode() in file.read_bytes())


def save_model(
    folder: Path, model: Configurable, learnt: Any, vocabulary: tuple[str, ...], recipe: Recipe, inputs_digest: str
) -> None:
    """If this is cut short, the folder still holds the model that it held before."""
    require_writable(folder)
    with replacing(folder / MANIFEST) as draft:
        state.write(learnt, draft)
        manifest = Manifest(
            format=FORMAT,
            format_version=FORMAT_VERSION,
            docgauge=docgauge.__version__,
            model=model.name,
            built_in=is_built_in(type(model)),
            code_version=code_version(type(model)),
            inputs_digest=inputs_digest,
            params=model.params,
            weights_sha256=checksum(draft),
            recipe=recipe,
            vocabulary=vocabulary,
        )
        # Weights are named by content, so replacing the manifest is the one step that switches models.
        flush(draft)
        draft.replace(folder / manifest.weights)
        draft.write_text(json.dumps(manifest.model_dump(mode="json"), indent=1) + "\n", encoding="ascii")
        flush(draft)
    for earlier in folder.glob(f"weights-{'[0-9a-f]' * 16}.npz"):
        if earlier.name != manifest.weights:
            earlier.unlink(missing_ok=True)


def read_manifest(folder: Path) -> Manifest:
    file = folder / MANIFEST
    if not file.is_file():
        raise InputError(f"{folder} is not a saved model: it has no {MANIFEST}.")
    try:
        content = json.loads(file.read_bytes())
        if not isinstance(content, dict) or content.get("format") != FORMAT:
            raise InputError(f"{folder} is not a saved model: its {MANIFEST} is not docgauge's.")
        if isinstance(version := content.get("format_version"), int) and version > FORMAT_VERSION:
            raise InputError(
                f"{folder} has format {version}, and this docgauge reads up to {FORMAT_VERSION}. Upgrade docgauge."
            )
        return Manifest.model_validate(content)
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"{file} is damaged at {'.'.join(map(str, first['loc']))}: {first['msg']}.") from None
    except (json.JSONDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{file} is damaged: {error}.") from None
