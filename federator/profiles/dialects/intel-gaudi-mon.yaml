# gaudi_mon.py, pushed by Telegraf. Its five collectors write different fields at different rates.
version: 2
name: intel-gaudi-mon
vendor: intel
recognise: ['Gaudi(Mon|IntIntf|ExtIntf)_.+']
device:
  # Not the interface lines: they can arrive under another host name, and would count the cards twice.
  found_in: '{__name__=~"GaudiMon_.+"}'
  index: oam_id
  serial: serial
  bus_id: bus_id
  model: gaudi_model
  driver: driver_version
  reason: status
  peer: [peer_name, peer]
  peer_port: peer_intf
pushed:
  identity: # link state, speed and neighbour are tags too, and replace their old values
    GaudiMon: [oam_id, bus_id]
    GaudiIntIntf: [oam_id, bus_id, intf]
    GaudiExtIntf: [oam_id, bus_id, intf]
  presence: '{__name__=~"GaudiMon_(temperature|util|pwr|mem|un_ecc)"}'
readings:
  temperature: GaudiMon_temperature
  power: GaudiMon_pwr
  power_limit: GaudiMon_pwr_max
  clock: {from: GaudiMon_clock, scale: 1e6}
  utilization: {from: GaudiMon_util, scale: 0.01}
  memory_used: {from: GaudiMon_mem, scale: 1048576}
  memory_total: {from: GaudiMon_mem_max, scale: 1048576}
  ecc_uncorrectable: GaudiMon_un_ecc
  ecc_uncorrectable_volatile: GaudiMon_un_ecc
  disabled:
    - {from: 'GaudiMon_info{status=~"(?i)operational"}', value: 0}
    - {from: 'GaudiMon_info{status!=""}', value: 1}
  link_up:
    - {from: '{__name__=~"Gaudi(Int|Ext)Intf_.+",oper_state=~"(?i)up"}', value: 1, part: '{intf}'}
    - {from: '{__name__=~"Gaudi(Int|Ext)Intf_.+",oper_state=~"(?i).*down"}', value: 0, part: '{intf}'}
  link_errors:
    - from:
        - &lost '{__name__=~"Gaudi(Int|Ext)Intf_cw_uncorrect_accum"}'
        - &crc '{__name__=~"Gaudi(Int|Ext)Intf_aFrameCheckSequenceErrors"}'
      partial: true
      part: '{intf}'
  # Not cw_corrected_accum: a healthy link corrects code words all the time.
  link_corrected_errors: {from: *crc, part: '{intf}'}
  link_uncorrected_errors: {from: *lost, part: '{intf}'}
  link_downs: {from: GaudiExtIntf_cdc, part: '{intf}'}
enable:
  temperature: &status run gaudi_mon.py with -s
  power: *status
  utilization: &table run gaudi_mon.py with -s, on an hl-smi before 1.20, whose table it can read
  power_limit: *table
  memory_total: *table
  memory_used: *status
  ecc_uncorrectable: *status
  clock: &meta run gaudi_mon.py with -m
  disabled: *meta
  link_up: run gaudi_mon.py with -iis and -eist
  link_errors: &counters run gaudi_mon.py with -iis and -eis
  link_corrected_errors: *counters
  link_uncorrected_errors: *counters
  link_downs: run gaudi_mon.py with -eist
  ecc_uncorrectable_volatile: *status
