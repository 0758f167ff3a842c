"""The TextCNN: its reference form, its training form, and its int8 form."""
