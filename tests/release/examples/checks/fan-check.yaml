version: 1
checks:
  fan_stopped:
    severity: warning
    action: inspect
    summary: is hot with its fan standing still
    advice: Look for a blocked or unplugged fan.
    for: 1m
    settings: {hot_above: 70}
    when:
      - {reading: fan_speed_ratio, below: 0.05}
      - {reading: temperature, above: hot_above}
    evidence: 'the fan runs at {fan_speed_ratio:%} while the card is at {temperature} °C'
