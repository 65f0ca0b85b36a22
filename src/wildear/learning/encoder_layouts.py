"""What torchaudio (AVES's ported files), Hugging Face and fairseq call an encoder's tensors."""

import re
from collections.abc import Mapping

from torch import Tensor

Renames = tuple[tuple[str, str], ...]

_BLOCK: Renames = (
    (r"\.self_attn\.", ".attention."),
    (r"\.self_attn_layer_norm\.", ".layer_norm."),
    (r"\.fc1\.", ".feed_forward.intermediate_dense."),
    (r"\.fc2\.", ".feed_forward.output_dense."),
)
# The network inside one with a task's head.
_WRAPPER = r"^(wav2vec2|hubert|model|w2v_encoder\.w2v_model)\."
_HUBERT: Renames = (
    (r"^layer_norm\.", "feature_projection.layer_norm."),
    (r"^post_extract_proj\.", "feature_projection.projection."),
    (r"^feature_extractor\.conv_layers\.", "convolutions."),
    (r"^(convolutions\.\d+)\.0\.", r"\1.conv."),
    (r"^(convolutions\.\d+)\.2\.(1\.)?", r"\1.layer_norm."),
    (r"^(encoder\.)?feature_projection\.layer_norm\.", "projection_norm."),
    (r"^(encoder\.)?feature_projection\.", ""),
    (r"^encoder\.(transformer\.)?", ""),
    (r"^pos_conv(_embed\.conv|\.0)\.", "positions."),
    (r"parametrizations\.weight\.original0", "weight_g"),
    (r"parametrizations\.weight\.original1", "weight_v"),
    *_BLOCK,
)
_WHISPER: Renames = (
    (r"^encoder\.", ""),
    (r"^conv1\.", "convolutions.0."),
    (r"^conv2\.", "convolutions.1."),
    (r"^embed_positions\.weight", "positions"),
    *_BLOCK,
)
_PARTS = {
    "hubert": ("feature_extractor.", "feature_projection.", "encoder.", "layer_norm.", "post_extract_proj."),
    "whisper": ("encoder.",),
}


def own_name(architecture: str, key: str) -> str | None:
    """wildear's name for a tensor, or None for one of a head, a decoder or the pretraining task."""
    key = re.sub(_WRAPPER, "", key)
    if not key.startswith(_PARTS[architecture]):
        return None
    for pattern, replacement in _HUBERT if architecture == "hubert" else _WHISPER:
        key = re.sub(pattern, replacement, key)
    return key


def renamed(architecture: str, tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    return {name: tensor for key, tensor in tensors.items() if (name := own_name(architecture, key))}
