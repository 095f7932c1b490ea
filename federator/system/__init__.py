"""What the shell asks of the operating system: turns, threads, files, sockets and the time."""
