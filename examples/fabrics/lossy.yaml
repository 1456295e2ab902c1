# yaml-language-server: $schema=../../schema/fabric.schema.json
# Two hosts, of which one has a bad cable.
version: 1
defaults: {rate: 25Gbps, latency: 1us}
hosts: [node-a, node-b]
faults:
  - {name: bad-cable, action: corrupt, link: "node-b:switch", probability: 0.001}
