"""The life of a finding, from pending to ended, and the history that it leaves."""
