# Every key of version 1, except fat_tree, whose names would clash with those of leaf_spine.
version: 1
defaults: {device: mlx4, link_layer: roce, vlan: 0, rate: 25Gbps, latency: 1us, mtu: 2048, buffer: 1MiB}
leaf_spine:
  spines: 1
  leaves: 1
  hosts_per_leaf: 2
  devices: [hns, cxgb3]
  host_links: {rate: 100 Gb/s, latency: 500ns}
  spine_links: {rate: unlimited, mtu: 4096, buffer: unlimited}
switches:
  - {name: west, description: The other site, switch_buffer: 16MiB, alpha: 1/4, watchdog: 100ms}
hosts:
  - client
  - {name: storage, description: Tagged, device: hns, vlan: 7}
  - {name: old, link_layer: ib}
links:
  - between: [client, west]
    flow_control: pfc
    pfc_priorities: [3, 5]
    headroom: 40KB
    ecn: {kmin: 100KB, kmax: 400KB, pmax: 10%}
  - {between: [storage, west], flow_control: pfc, ecn: false, trust: pcp}
  - {between: [old, west], flow_control: credits, buffer: 64KiB}
  - {name: wan, between: [west, spine-1], rate: 1gbit, latency: 2 ms, mtu: 1024, buffer: 64KiB}
congestion: dcqcn
dcqcn:
  min_time_between_cnps: 8
  cnp_dscp: 40
  cnp_802p_prio: 5
  dce_tcp_rtt: 2
  dce_tcp_g: 1008
  initial_alpha_value: 512
  rate_reduce_monitor_period: 16
  rpg_time_reset: 600
  rpg_threshold: 5
  rpg_ai_rate: 10
  rpg_hai_rate: 100
  rpg_min_rate: 1000
  rpg_gd: 12
  rpg_min_dec_fac: 25
  clamp_tgt_rate: 1
  rate_to_set_on_first_cnp: 2000
faults:
  - {name: lossy, action: drop, link: wan, probability: 0.001, seed: 1}
  - {action: delay, from: client, delay: 5ms, jitter: 1ms, seed: 2}
  - {action: duplicate, to: node-a, qp: 72, psn: 9, nth: 3, times: 5}
  - {action: reorder, node: storage, distance: 4, delay: 20ms, every: 256}
  - {action: corrupt, opcode: [RDMA_WRITE, ACK], seed: 3}
  - {action: hold, opcode: ATOMIC}
  - {action: link-down, link: "old:west"}
  - {action: partition, side: [client], other_side: [node-a, node-b]}
  - {action: drop, start: 2s, duration: 500ms}
  - {action: drop, start_packets: 100, duration_packets: 10}
  - {action: pause-storm, node: client}
  - {action: slow-receiver, node: storage, rate: 1Gbps}
