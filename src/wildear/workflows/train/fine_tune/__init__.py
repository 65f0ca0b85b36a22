"""`wildear train --fine-tune`: the encoder itself learns from the labels."""
