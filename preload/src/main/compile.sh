#!/bin/sh
# compile.sh JDK OUTPUT: builds the library, the keeper as OUTPUT.keeper and the agent's own library as OUTPUT.dma, or
# says why not and leaves none of them.
# CC and CFLAGS are heeded.
set -eu
jdk=$1
output=$2
cc=${CC:-cc}

rm -f "$output" "$output.keeper" "$output.dma"
mkdir -p "$(dirname -- "$output")"

compile() {
  # shellcheck disable=SC2086 # Both may be lists of words.
  $cc ${CFLAGS:-} -std=gnu11 -O2 -fPIC -pthread -D_GNU_SOURCE -I"$jdk/include" -I"$jdk/include/linux" "$@"
}

# Before 2.33, glibc has no stat to hook.
if ! printf '#include <%s>\n' stdio.h jni.h linux/netlink.h | {
  cat
  echo '_Static_assert(__GLIBC_PREREQ(2, 33), "");'
} | compile -shared -x c -o "$output" - 2>/dev/null; then
  echo "verbsim: leaving out 'verbsim exec', which needs a C compiler and the headers of glibc 2.33 or newer" >&2
  exit
fi
rm "$output"

# The hooks define what the fortified headers would inline, and let a null path through to libc.
compile -shared -Wall -Wextra -U_FORTIFY_SOURCE -fno-delete-null-pointer-checks -fvisibility=hidden \
  -o "$output" "$(dirname -- "$0")"/c/*.c -ldl
compile -Wall -Wextra -o "$output.keeper" "$(dirname -- "$0")/keeper/keeper.c"
compile -shared -Wall -Wextra -o "$output.dma" "$(dirname -- "$0")/dma/dma.c"
