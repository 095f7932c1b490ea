# The --web-config file for slurm.yml and slurm-actions.yml. docs/guides/slurm.md makes the tokens and the hash.
# Keep it and the token files in a directory that only federator's user can enter.
bearer_tokens:
  - {name: nodes, token_file: gate-token}
  - {name: prometheus, token_file: read-token}
basic_auth_users:
  ada: HASH
roles:
  gate: [nodes]
  read: [prometheus, ada]
