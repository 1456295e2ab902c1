# Every key of version 1.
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
  - {name: west, description: The other site}
hosts:
  - client
  - {name: storage, description: Tagged, device: hns, vlan: 7}
  - {name: old, link_layer: ib}
links:
  - [client, west]
  - [storage, west]
  - [old, west]
  - {name: wan, between: [west, spine-1], rate: 1gbit, latency: 2 ms, mtu: 1024, buffer: 64KiB}
faults:
  - {name: lossy, action: drop, link: wan, probability: 0.001, seed: 1}
  - {action: delay, from: client, delay: 5ms, jitter: 1ms, seed: 2}
  - {action: duplicate, to: node-a, qp: 72, psn: 9, nth: 3, times: 5}
  - {action: reorder, node: storage, distance: 4, delay: 20ms, every: 256}
  - {action: corrupt, opcode: [RDMA_WRITE, ACK], seed: 3}
  - {action: hold, opcode: ATOMIC}
  - {action: link-down, link: "old:west"}
  - {action: partition, side: [client], other_side: [node-a, node-b]}
