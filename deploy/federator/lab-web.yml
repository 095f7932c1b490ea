# Who may do what in the lab. The simulator makes the tokens at its first start.
bearer_tokens:
  - {name: nodes, token_file: /fleet/tokens/nodes}
  - {name: prometheus, token_file: /fleet/tokens/prometheus}
  - {name: telegraf, token_file: /fleet/tokens/telegraf}
  - {name: people, token_file: /fleet/tokens/people}

roles:
  gate: [nodes]
  read: [prometheus, people]
  push: [telegraf]
