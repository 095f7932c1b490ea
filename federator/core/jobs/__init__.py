"""Jobs: which devices each one held, how it used them, and what went wrong there."""
