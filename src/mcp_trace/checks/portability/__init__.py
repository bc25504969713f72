"""Legal servers on which popular clients have been reported to break."""
