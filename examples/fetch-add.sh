#!/bin/sh
# node-a adds 2 to a counter on node-b, with grpcurl alone. It needs no .proto file: the fabric
# describes its API by reflection, and relays each call to the node.
set -eu

fabric=${VERBSIM_FABRIC:-127.0.0.1:7470}

if [ -n "${VERBSIM_TOKEN_FILE:-}" ]; then
  VERBSIM_TOKEN=$(cat -- "$VERBSIM_TOKEN_FILE")
fi
# Drops a line ending or a byte order mark.
VERBSIM_TOKEN=$(printf %s "${VERBSIM_TOKEN:-}" | LC_ALL=C tr -cd '!-~')
export VERBSIM_TOKEN

# call METHOD JSON
call() {
  set -- -emit-defaults -d "$2" "$fabric" "verbsim.v1.Verbs/$1"
  if [ -n "$VERBSIM_TOKEN" ]; then
    # shellcheck disable=SC2016 # grpcurl expands it, which keeps the token out of the process list.
    set -- -expand-headers -H 'authorization: Bearer ${VERBSIM_TOKEN}' "$@"
  fi
  if [ -n "${VERBSIM_TLS_CA:-}" ]; then
    grpcurl -cacert "$VERBSIM_TLS_CA" -authority "${VERBSIM_TLS_SERVER_NAME:-}" "$@"
  else
    grpcurl -plaintext "$@"
  fi
}

# verb CONTEXT METHOD FIELDS
verb() {
  call "$2" '{"context": {"id": "'"$1"'"}'"${3:+, $3}"'}'
}

# field NAME JSON prints a value of a response.
field() {
  printf '%s\n' "$2" | tr -d ' \n' | sed -n 's/.*"'"$1"'":\[\{0,1\}"\{0,1\}\([^]",}]*\).*/\1/p'
}

# open NODE sets context, gid, lid, addr, lkey, rkey, cq and qp: 8 registered bytes, and a QP in INIT.
open() {
  reply=$(call OpenContext '{"node": "'"$1"'"}')
  context=$(field id "$reply")
  reply=$(verb "$context" QueryPort '"port_num": 1')
  gid=$(field gids "$reply")
  lid=$(field lid "$reply")
  reply=$(verb "$context" AllocPd)
  pd=$(field pd "$reply")
  reply=$(verb "$context" AllocBuffer '"length": 8')
  addr=$(field addr "$reply")
  # The rights are those of ibv_access_flags: LOCAL_WRITE is 1, and REMOTE_ATOMIC is 8.
  reply=$(verb "$context" RegMr '"pd": '"$pd"', "addr": "'"$addr"'", "length": 8, "access": 9')
  lkey=$(field lkey "$reply")
  rkey=$(field rkey "$reply")
  reply=$(verb "$context" CreateCq '"cqe": 1')
  cq=$(field cq "$reply")
  reply=$(verb "$context" CreateQp '"pd": '"$pd"', "qp_type": "QP_TYPE_RC", "send_cq": '"$cq"', "recv_cq": '"$cq"',
    "cap": {"max_send_wr": 1, "max_recv_wr": 1, "max_send_sge": 1, "max_recv_sge": 1}, "sq_sig_all": true')
  qp=$(field qp_num "$reply")
  modify "$context" "$qp" '"qp_state": "QP_STATE_INIT", "pkey_index": 0, "port_num": 1, "qp_access_flags": 8'
}

# modify CONTEXT QP ATTRIBUTES
modify() {
  verb "$1" ModifyQp '"qp_num": '"$2"', "attr": {'"$3"'}' >/dev/null
}

# receive_from CONTEXT QP PEER_GID PEER_LID PEER_QP
receive_from() {
  modify "$1" "$2" '"qp_state": "QP_STATE_RTR", "ah_attr": {"dgid": "'"$3"'", "dlid": '"$4"'}, "dest_qp_num": '"$5"',
    "path_mtu": "PATH_MTU_1024", "rq_psn": 0, "max_dest_rd_atomic": 1, "min_rnr_timer": 12'
}

# read_long CONTEXT ADDRESS. JSON carries bytes in base64; a long is little-endian.
read_long() {
  reply=$(verb "$1" ReadBuffer '"addr": "'"$2"'", "length": 8')
  field data "$reply" | base64 -d | od -An -t u8 | tr -d ' '
}

open node-b
b=$context b_qp=$qp b_gid=$gid b_lid=$lid counter=$addr counter_key=$rkey
verb "$b" CompareSwapBuffer '"addr": "'"$counter"'", "compare": 0, "swap": 40' >/dev/null

open node-a
a=$context
receive_from "$b" "$b_qp" "$gid" "$lid" "$qp"
receive_from "$a" "$qp" "$b_gid" "$b_lid" "$b_qp"
modify "$a" "$qp" '"qp_state": "QP_STATE_RTS", "sq_psn": 0, "timeout": 14, "retry_cnt": 7, "rnr_retry": 7,
  "max_rd_atomic": 1'

verb "$a" PostSend '"qp_num": '"$qp"', "wrs": [{
  "opcode": "WR_OPCODE_ATOMIC_FETCH_AND_ADD", "compare_add": 2,
  "remote_addr": "'"$counter"'", "rkey": '"$counter_key"',
  "sg_list": [{"addr": "'"$addr"'", "length": 8, "lkey": '"$lkey"'}]}]' >/dev/null
reply=$(verb "$a" PollCq '"cq": '"$cq"', "timeout": "10s"')
status=$(field status "$reply")

echo "status: $status"
echo "node-a fetched: $(read_long "$a" "$addr")"
echo "node-b holds: $(read_long "$b" "$counter")"

verb "$a" CloseContext >/dev/null
verb "$b" CloseContext >/dev/null
[ "$status" = WC_STATUS_SUCCESS ]
