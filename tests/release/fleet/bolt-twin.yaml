version: 2
name: bolt-twin
like: amd
vendor: twin
recognise: [twin_temp]
prefix: twin_
device: {found_in: temp, index: part, card: board, renumbered: duty}
readings: {temperature: temp}
error_codes: {like: nvidia-dcgm}
