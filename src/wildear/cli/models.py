"""`wildear models`"""

from wildear.cli.output import Json, print_rows


def models(as_json: Json = False) -> None:
    """List the denoisers and encoders that load by name, with their terms of use.

    One that is not cached is downloaded when first used. Set WILDEAR_CACHE to choose where it is kept.
    HuBERT, wav2vec 2.0 and Whisper models on Hugging Face are encoders too, by names such as openai/whisper-base.

    \b
    Example:
      wildear models
    """
    from wildear.workflows.models import list_models

    print_rows(list_models(), as_json=as_json)
