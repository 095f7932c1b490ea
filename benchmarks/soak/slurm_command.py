"""The `command_prefix` of the soak's Slurm. Its arguments are that Slurm's socket and the command's words."""

import socket
import sys

with socket.socket(socket.AF_UNIX) as connection:
    connection.connect(sys.argv[1])
    connection.sendall("\0".join(sys.argv[2:]).encode() + b"\n")
    while reply := connection.recv(1 << 20):
        sys.stdout.buffer.write(reply)
