# For --web-config. Keep it beside the directory that `make-tokens.sh tokens` makes.
bearer_tokens:
  - {name: nodes, token_file: tokens/nodes}
  - {name: prometheus, token_file: tokens/prometheus}
  - {name: telegraf, token_file: tokens/telegraf}
  - {name: people, token_file: tokens/people} # the password for the fleet page, with any user name

# No token is an admin. On federator's own machine, root and federator's user are admins without one.
roles:
  gate: [nodes]
  read: [prometheus, people]
  push: [telegraf]
