# shellcheck shell=sh
# How verbsim's JVM is found and started, from a checkout and from the distribution alike.
# JAVA_HOME chooses the JDK. JAVA_OPTS comes after the JVM flags set here, and so overrides them.

die() {
  printf 'verbsim: %s\n' "$1" >&2
  exit 1
}

find_java() {
  if [ -n "${JAVA_HOME:-}" ]; then
    java=$JAVA_HOME/bin/java
    [ -x "$java" ] || die "JAVA_HOME is $JAVA_HOME, which has no bin/java."
  else
    java=$(command -v java) || die "Java is missing: install a JDK, 17 or newer, or set JAVA_HOME."
  fi
  java_major=$("$java" -version 2>&1 | sed -n 's/.* version "\(1\.\)\{0,1\}\([0-9][0-9]*\).*/\2/p')
  [ -n "$java_major" ] || die "$java does not run: try '$java -version'."
  [ "$java_major" -ge 17 ] || die "Java 17 or newer is needed, but $java is Java $java_major."
}

# exec_java JAR ARGUMENT...
exec_java() {
  jar=$1
  shift
  # The heap starts small. Buffers live outside it, where the agent's own --memory is the limit.
  flags='-Xms32m -XX:MaxDirectMemorySize=1024g --enable-native-access=ALL-UNNAMED'
  case "${JAVA_OPTS:-} ${JAVA_TOOL_OPTIONS:-} ${JDK_JAVA_OPTIONS:-}" in
    *-XX:+Use*GC*) ;;
    *) flags="$flags -XX:+UseSerialGC" ;;
  esac
  # These end before the optimizing compiler would pay.
  case ${1:-} in
    completion | demo | nodes | devinfo | exec) flags="$flags -XX:TieredStopAtLevel=1" ;;
  esac
  if [ "$java_major" -ge 23 ]; then
    flags="$flags --sun-misc-unsafe-memory-access=allow"
  fi

  set -f
  # shellcheck disable=SC2086 # Both variables are lists of words.
  exec "$java" $flags ${JAVA_OPTS:-} -jar "$jar" "$@"
}
