# Huawei's npu-exporter for Ascend chips. -1 means unknown.
version: 2
name: huawei-ascend
vendor: huawei
recognise: ['npu_chip_info_.+']
prefix: npu_chip_info_
labels: {pod: pod_name, container: container_name}
device:
  found_in: '{__name__=~"name|temperature|power|utilization|health_status|aicore_current_freq|hbm_.+"}'
  index: id
  uuid: vdie_id
  serial: serial_number
  bus_id: pcie_bus_info
  model: model_name
workloads: {own_pod: '(.+-)?npu-exporter-[a-z0-9]{5}'}
blank: [-1]
disabled_by_any_code: true # health_status is 0 at every level of alarm
readings:
  temperature: temperature
  memory_temperature: hbm_temperature
  # Each chip of a 310P card reports the whole card's power.
  power: [{from: 'power{model_name=~".*310P.*"}', split_by: pcie_bus_info}, power]
  clock: {from: aicore_current_freq, scale: 1e6}
  utilization: {from: utilization, scale: 0.01}
  # The busier of the vector and the matrix units.
  sm_active: {from: '{__name__=~"(vector|cube)_utilization"}', scale: 0.01, when: cube_utilization}
  tensor_active: {from: cube_utilization, scale: 0.01}
  memory_used: [{from: hbm_used_memory, scale: 1048576}, {from: used_memory, scale: 1048576}]
  memory_total: [{from: hbm_total_memory, scale: 1048576}, {from: total_memory, scale: 1048576}]
  disabled: {from: health_status, map: {1: 0, 0: 1}}
  error_code: error_code
  error_active: {from: '{__name__=~"error_code(_[0-9])?"}', part: '{__name__}'}
  ecc_correctable: hbm_ecc_single_bit_error_cnt
  ecc_uncorrectable: hbm_ecc_double_bit_error_cnt
  ecc_uncorrectable_volatile: hbm_ecc_double_bit_error_cnt
  retired_pages: {from: [hbm_ecc_single_bit_isolated_pages_cnt, hbm_ecc_double_bit_isolated_pages_cnt], partial: true}
  link_up: # the 950 has a port's die and number in labels, or in the metric's name
    - {from: 'link_status{udie=""}', part: network}
    - {from: 'link_status{udie!=""}', part: 'ub{udie}_{port}'}
    - {from: '{__name__=~"link_status_[0-9]+_[0-9]+"}', part: 'ub{__numbers__}'}
  link_downs: {from: npu_chip_link_up_num, part: network} # it counts the times that the link came back
  link_errors: &crc {from: '{__name__=~"hccs_statistic_info_crc_err_cnt_[0-9]+"}', part: 'hccs{__number__}'}
  link_corrected_errors: [*crc, {from: rx_fcs_num, part: network}]
enable:
  sm_active: &cube use an npu-exporter that reports npu_chip_info_cube_utilization
  tensor_active: *cube
  error_code: &absent on by default, and absent while there is no error
  error_active: *absent
  memory_temperature: &hbm turn on the exporter's hbm metrics group; a 310P has no HBM
  ecc_uncorrectable_volatile: *hbm
  retired_pages: *hbm
  link_up: &network turn on the exporter's network metrics group
  link_downs: *network
  link_corrected_errors: turn on the exporter's hccs and roce metrics groups

# Grouped by the handling that Huawei's device plugin gives each code, and by the part that its fault
# diagnosis tool names, where it names one (Ascend/mind-cluster).
error_codes:
  absent_when_healthy: true
  format: hex
  codes:
    ? 80DE1803 80DF8400 80E00209 80E01809 80E18400-80E18401 80F38003 80F38009
    : {meaning: a memory fault that needs no handling, severity: info, action: none}
    ? 80E21007 80E38009
    : {meaning: a power or cooling fault that needs no handling, severity: info, action: none}
    ? 81078008 81078603 819B8003 81AF8009 81B18603
    : {meaning: a link fault that needs no handling, severity: info, action: none}
    ? 4C1F8608 80818200-80818205 80A18005-80A18006 80A38003 80A38006 80A58003 80A58006 80B18009 80B78005-80B78006
      80B78009 80B98006 80BD8006 80C98006 80C98010 80CB8006 80CB8010 80CD8003 80CD8006 80D38009 80DD8007-80DD8008
      80DE0200 80DE1805 80DF8006 80DF8401 80E01805 80E18006 80E1800F 80E38003 80F18003 80F18006 80F38006 80F78006
      80F7860C 80FB8000 81078607 81318006 81338004 81338006 81358005 81358009 813B8004 813B8006 813D8005 813D8009
      81478004 81478006 81498005 81498009 814D8006 814F8004 814F8006 81578004 81578006 815F8004 815F8006 81618009
      816F8004 816F8006 81718009 817F8004 817F8006 81938004 81938006 81958004 81958006 81978004 81978006 81998006
      819B8006 819B800D 819D8000 81A44E00 81AFAA00-81AFAA06 81B38010 81B58004 81B78009 8C1F8608-8C1F8609 8C1F860B
      8C2FA009 A2140007-A214000B A214000D A4025021 A4025041 A4025061 A4025081 A40250E1 A4025101 A4028801
      A4140007-A414000D A4303002 A60250C1
    : {meaning: a fault that needs no handling, severity: info, action: none}
    ? 80DE0207
    : {meaning: a memory fault that leaves the chip working but impaired, severity: warning, action: none}
    ? 80E20207
    : {meaning: a power or cooling fault that leaves the chip working but impaired, severity: warning, action: none}
    ? 81078605 81AD8605 81B18605
    : {meaning: a link fault that leaves the chip working but impaired, severity: warning, action: none}
    ? 80818C06 80E18405 819B8605 81A3880C 8C1F860A 8C2FA001
    : {meaning: a fault that leaves the chip working but impaired, severity: warning, action: none}
    ? 80C98000 80C98002-80C98003 80C98008-80C9800A 80CB8000 80CB8002 80CB8008-80CB800A
    : {meaning: a compute core fault that spoiled one request, severity: warning, action: restart_workload}
    ? 80BB8000 80BB8003 80BB8008-80BB800A 80BD8000 80BD8003 80BD8009 8107800D 81AB8008
    : {meaning: a link fault that spoiled one request, severity: warning, action: restart_workload}
    ? 80CF8003 80D58000 80D58009 80D98008 80DB8000 80DB800A 80DD8000 80DD8003 81318008 8131800A 81AB8003 81AB800D
    : {meaning: a fault that spoiled one request, severity: warning, action: restart_workload}
    ? 80E01801
    : {meaning: a memory fault that spoiled the running job, severity: warning, action: restart_workload}
    ? 81B38002 8C204E00 A2301002 A2303001 A4302003-A4302006 A4302009-A430200A A60250A1 A6301002 A8028802
      B4060006-B4060009 B406000D-B406000E B4060010-B4060011 B4060014 B406009C
    : {meaning: a fault that spoiled the running job, severity: warning, action: restart_workload}
    ? 41AE4E01 80AD8009 81CB8003 81CB8009 8C044E00 8C064E00 8C084E00 8C0A4E00 8C0C4E00 8C0E4E00 8C104E00 8C124E00
      8C17A005 8C19A005 8C1DA005 8C464E00 8C484E00 8C4C4E00 A4193217-A4193218 A42A0000 A42F3917-A42F3918
    : {meaning: a fault that needs a reset once the chip is idle, severity: warning, action: reset_device}
    ? 80DE1801 80DF8000 80DF8008-80DF800A 80E18000 80E18005 80E18008 80E1800A 80E18404 80F18000 80F18008 80F2180D
      80F38000 80F38008
    : {meaning: a memory fault that needs a reset now, severity: critical, action: reset_device}
    ? 80E21008 80E2120D 80E24E00 80E38008 80E39200 80E3A202-80E3A203 80E3A207
    : {meaning: a power or cooling fault that needs a reset now, severity: critical, action: reset_device}
    ? 80C98001 80CB8001
    : {meaning: a compute core fault that needs a reset now, severity: critical, action: reset_device}
    ? 80B58000 80B98000 80B98008 80BD8008 81AE4E00 81AF8000 81AF8004 81AF8008 81B18008 81B1800D
    : {meaning: a link fault that needs a reset now, severity: critical, action: reset_device}
    ? 40F84E00 80A18008 80A38008 80A58008 80B78000 80C78008 80CD8008 80CF8000 80CF8008-80CF8009 80D38001 80D58001
      80DD8001 80E21E01 80E44E00 80E58005 80E58008-80E58009 80E58E02-80E58E03 80E58E05 80E78000 80E78008 80F1800A
      80F78003 80F78008-80F78009 80F78C02-80F78C04 80FA4E00 80FB8005 812E4E00 812F8000 81338002 81338008 81358004
      8139800A 813B8002 813B8008 813D8004 813F800A 8145800A 81478002 81478008 81498004 814D800A 814F8008 81578002
      81578008 815F8002 815F8008 816F8002 816F8008 817F8008 81938002 81938008 81958002 81958008 81978002 81978008
      81998008-81998009 819B800A 81B38000 81B38004 81B38008-81B38009 81B58002 81B78004 81C38000 81C5800A 81C7800A
      81C9800A 8C03A000 8C1FA006 8C4BA00C 8C4DA000 A2141004 A2141006 A2142004 A2142006 A2145004 A4183200
      A6023001-A6023004 A6060000-A6060005 A606000A-A606000C A606000F A606009D A6060FFF A607FFFF A6140001-A6140006
      A6141003 A6142003 A6143003 A6144003 A6145003 A6192D15 A6193206 A6193215 A6193248 A62F3905 A62FFFFF
      A6303003-A6303004 A6360000 A6361000 A6362000 A8021004 A8060FFF A807FFFF A82A0000
    : {meaning: a fault that needs a reset now, severity: critical, action: reset_device}
    ? 8118043C 8118045A 8F180220-8F180233 8F180235-8F180236 8F180241 8F180243-8F180244 8F180247-8F180248
      8F18024B-8F18024C 8F18024F 8F180251 8F180254-8F180255 8F180259-8F18025A 8F180420-8F18043C 8F180440-8F180448
      8F18044B-8F18045C 8F18121B 8F181801 8F184C00-8F184C05 8F184C10-8F184C1C 8F184C1E-8F184C1F 8F184C21-8F184C24
      8F19A000-8F19A04E
    : {meaning: a fault after which the chip should get no new job, severity: warning, action: inspect}
    ? 80DF8402 80E0020B 80E18402
    : {meaning: a memory fault that a reset does not mend, severity: critical, action: inspect}
    ? 80E3A201
    : {meaning: a power or cooling fault that a reset does not mend, severity: critical, action: inspect}
    ? 4C4BA00C 80818C00 80818C05 814F8002 817F8002 8F180200-8F180219 8F180234 8F180242 8F180245-8F180246
      8F180249-8F18024A 8F18024D-8F18024E 8F180252-8F180253 8F180256-8F180258 8F18025B-8F180292 8F180400-8F18041C
      8F180460-8F18047C 8F180A00-8F180A01 8F180E00 8F180E10-8F180E21 8F181020-8F181021 8F181210-8F18121A 8F19800C
      9419321B A2301000-A2301001 A2302001 A4192C1A A4193216 A419321B-A419321C A42F390F A42F3916 A42F391A A6183207
      A62F3934 A8028801 A819320F A8193234-A8193235
    : {meaning: a fault that a reset does not mend, severity: critical, action: inspect}
