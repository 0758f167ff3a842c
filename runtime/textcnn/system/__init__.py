"""What this machine offers: its cores, and the installed extras."""
