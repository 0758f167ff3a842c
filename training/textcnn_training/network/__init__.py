"""The TextCNN: its reference form, its training form, how it starts, and its int8 form."""
