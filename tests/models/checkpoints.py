"""A tiny model of each family with random weights, saved as a user's would be."""

import torch
import transformers

SMALL = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}
WAVEFORM = SMALL | {"conv_dim": [8] * 7, "num_conv_pos_embeddings": 8, "num_conv_pos_embedding_groups": 2}
WHISPER = {"d_model": 16, "vocab_size": 8, "pad_token_id": 0, "max_source_positions": 100, "max_target_positions": 4}
for half in ("encoder", "decoder"):
    WHISPER |= {f"{half}_layers": 2, f"{half}_attention_heads": 2, f"{half}_ffn_dim": 16}
CONFIGS = {
    "whisper": WHISPER,
    "wav2vec2": WAVEFORM,
    "hubert": WAVEFORM | {"feat_extract_norm": "layer", "do_stable_layer_norm": True},
    "wavlm": WAVEFORM,
    "audio-spectrogram-transformer": SMALL | {"max_length": 206},
}
EXTRACTORS = {"whisper": "WhisperFeatureExtractor", "audio-spectrogram-transformer": "ASTFeatureExtractor"}


def extractor_for(model_type, **settings):
    return getattr(transformers, EXTRACTORS.get(model_type, "Wav2Vec2FeatureExtractor"))(**settings)


def save(model_type, folder, seed=0, **settings):
    """Returns the model. Some weights start at zero, which would hide a wrong position, so all are drawn anew."""
    config = transformers.AutoConfig.for_model(model_type, **CONFIGS[model_type] | settings)
    model, random = transformers.AutoModel.from_config(config).eval(), torch.Generator().manual_seed(seed)
    for weight in model.parameters():
        torch.nn.init.normal_(weight, std=0.3, generator=random)
    model.save_pretrained(folder)
    extractor_for(model_type).save_pretrained(folder)
    return model
