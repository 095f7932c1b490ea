version: 1
checks:
  cold: {severity: info, action: none, summary: is cold, advice: Wait., settings: {under: 5}, when: {reading: temperature, below: under}}
