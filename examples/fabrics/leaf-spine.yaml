# yaml-language-server: $schema=../../schema/fabric.schema.json
# node-a and node-b are on leaf-1, node-c and node-d on leaf-2. Each leaf has a link to spine-1 and to spine-2.
version: 1
defaults:
  rate: 100Gbps
  latency: 500ns
leaf_spine:
  spines: 2
  leaves: 2
  hosts_per_leaf: 2
  spine_links: {latency: 1us}
