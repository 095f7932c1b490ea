# Hosts and findings follow the cards.
define:
  east: e:1 host=n cluster=east
  west: w:1 host=n cluster=west
  n2: n2:9400
  ipu0: text ipu_attached{device_id="0"} 0
  ipu1: text ipu_attached{device_id="1"} 0

one name in two clusters is two hosts:
  - scrape: [gpus abc @ east, gpus xyz @ west]
  - restart
  - scrape: gpus xyz @ west
  - keep 30s: gpus ac @ east
    summary: {east/n: "2 of 3, device_lost", west/n: 3 of 3}
    labels finding cluster: [east]

a renamed host keeps its lost card:
  - cases label name: [[host=new, new], [cluster=east, east/n1]]
  - cases restarts: [0, 1]
  - scrape: gpus abc
  - keep 30s: gpus ac
    remember: finding id
  - remove
  - repeat $restarts: [restart]
  - scrape: gpus ac @ $label
    summary: {$name: "2 of 3, device_lost"}
  - restart
  - keep 1000s: gpus ac @ $label
    unchanged: finding id
    history event=closed finding=device_lost: []

a host that has lost most of its cards is still known by the rest:
  - scrape: gpus abc
  - keep 30s: gpus a
  - remove
  - scrape: gpus a @ host=new
    summary: {new: "1 of 3, device_lost, device_lost"}

a host with no UUIDs survives a new cluster label:
  - scrape: ipu0 + ipu1
  - keep 30s: ipu0
  - remove
  - scrape: ipu0 @ cluster=east
    summary: {east/n1: "1 of 2, device_lost"}

two hosts that swap addresses keep their own findings:
  - scrape: [gpus xyz @ n2, gpus abc]
  - keep 30s: gpus ac
  - repeat 8: [wait: 10s, scrape: [gpus xyz, gpus ac @ n2]]
    summary: {n1: 3 of 3, n2: "2 of 3, device_lost"}
  - restart
  - scrape: [gpus xyz, gpus ac @ n2]
    summary: {n1: 3 of 3, n2: "2 of 3, device_lost"}

a name that is given to a new machine first does not erase the old one's loss:
  - scrape: gpus abc
  - keep 30s: gpus ac
  - keep 1m: gpus xyz
    summary: {n1: 3 of 3}
  - restart
  - scrape: [gpus xyz, gpus ac @ n2]
    summary: {n1: 3 of 3, n2: "2 of 3, device_lost"}

a machine listed by its short and its full name counts once:
  - repeat 2:
      - scrape: gpus abc
      - scrape: gpus abc @ n1.example.org:9400
        summary: {n1: 3 of 3}
      - restart
  - remove
  - scrape: gpus abc @ n1.example.org:9400
    summary: {n1.example.org: 3 of 3}

a card that moves is one event and takes its fault along:
  - cases order short_pages:
      - [old host first, 1]
      - [new host first, 0]
      - [lost meanwhile, 7]
  - scrape: [gpus xyz @ n2, gpus abc, "gpus abc XID=b:79 DEV_GPU_RECOVERY_ACTION=0"]
    remember: finding id
  - repeat $short_pages: [wait: 10s, scrape: gpus ac]
  - scrape: gpus bxyz DEV_GPU_RECOVERY_ACTION=0 @ n2
  - keep 1m: gpus ac
    summary: {n1: 2 of 2, n2: "4 of 4, error_code"}
    unchanged: finding id
    history card=GPU-1b finding!=device_lost event: [opened, moved]

a lost card whose host leaves is no longer watched, and never recovered:
  - scrape: gpus abc
  - keep 30s: gpus ac
  - remove
  - wait: 1000s
    federate: ""
    history event=closed finding=device_lost: []
    history message=...no...longer...watched... event: [unwatched]
    history event=unwatched message: [...no longer watched...]
  - restart
  - scrape: gpus ac
    summary: {n1: "2 of 3, device_lost"}
