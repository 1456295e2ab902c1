# yaml-language-server: $schema=../../schema/fabric.schema.json
# With no switches and no links, all hosts are on one switch. When two of them send to the third, its buffer overflows.
version: 1
defaults:
  rate: 100Gbps
  latency: 1us
  buffer: 256KiB
hosts: [node-a, node-b, node-c]
