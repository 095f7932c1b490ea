# A user's checks on the readings of bolt.yaml. They use every key, condition and placeholder of version 1.
version: 1
checks:
  brightish:
    <<: &usual {severity: warning, action: inspect, summary: is odd, advice: Look.}
    when: {reading: glow, above: 60}
  bright:
    severity: critical
    action: replace
    summary: glows too brightly
    advice: Replace it.
    alert: BoltBright
    runbook: Wear dark glasses.
    for: 0s
    until: repaired
    stays_while_unseen: true
    bursts: true
    replaces: brightish
    settings: {above: {default: 99, min: 0, max: 100, reading: glow_limit}}
    when: {reading: glow, above: above}
    evidence: 'it glows at {glow}, above {above}'
    cases:
      - when: [{reading: glow, below: 1}]
        evidence: it is dark
        summary: is dark
        severity: warning
        action: inspect
        for: 0s
        until: hold
  in_mode: {<<: *usual, when: {reading: mode, is: [3, 4]}, link: pcie, evidence: 'mode {value}{reason}{cause}'}
  masked: {<<: *usual, when: {reading: mode, mask: 0x48}, evidence: 'at {clock:MHz} and {utilization:%}'}
  near_limit: {<<: *usual, when: {reading: glow, over: glow_limit, above: 1.1}, evidence: '{value} of {usual}'}
  faded: {<<: *usual, when: {reading: glow, over: highest, below: 0.5}}
  wobbling: {<<: *usual, when: {reading: wobbles, per: 1m, above: 30}}
  wobbled: {<<: *usual, when: {reading: wobbles, rises: true}, evidence: 'from {from} to {wobbles}'}
  dimmed: {<<: *usual, when: {reading: glow, falls: true}}
  restless: {<<: *usual, settings: {within: 15m}, when: {reading: wobbles, rises: true, times: 2, within: within}}
  dimmer:
    <<: *usual
    when: [{reading: glow, peers: host, below: 0.5}, {reading: temperature, above: 0, own: true}]
  dimmer_in_job: {<<: *usual, when: {reading: glow, peers: job, below: 0.5}}
  odd_limit: {<<: *usual, when: {reading: glow_limit, peers: model, differs: true}}
  noisy: {<<: *usual, when: {reading: lane_noise, above: 5}, only_links: 'lane[0-3]', evidence: '{link} is noisy'}
  damp: {<<: *usual, when: {reading: room_humidity, above: 0.9}}
