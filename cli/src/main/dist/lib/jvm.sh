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

# archive_classes JAR: saves the classes of a typical run beside the jar, so that every start is faster.
archive_classes() {
  "$java" -XX:ArchiveClassesAtExit="$1.jsa.new" -XX:+UseSerialGC -XX:TieredStopAtLevel=1 \
    -cp "$1" io.verbsim.cli.Rehearsal >/dev/null 2>&1 </dev/null || :
  [ ! -f "$1.jsa.new" ] || mv -f "$1.jsa.new" "$1.jsa"
}

# exec_java JAR ARGUMENT...
exec_java() {
  jar=$1
  shift
  # The heap starts small. Buffers live outside it, where the agent's own --memory is the limit.
  flags='-Xms32m -XX:MaxDirectMemorySize=1024g --enable-native-access=ALL-UNNAMED'
  # The parallel collector moves an object next to the one that refers to it, which spares a large fabric cache misses.
  collector=-XX:+UseSerialGC
  [ "${1:-}" != flows ] || collector='-XX:+UseParallelGC -XX:ParallelGCThreads=1'
  case "${JAVA_OPTS:-} ${JAVA_TOOL_OPTIONS:-} ${JDK_JAVA_OPTIONS:-} ${_JAVA_OPTIONS:-}" in
    *+UseSerialGC* | *+UseParallelGC* | *+UseG1GC* | *+UseZGC* | *+UseShenandoahGC* | *+UseEpsilonGC*) ;;
    *) flags="$flags $collector" ;;
  esac
  # Aids for debugging Netty itself, which cost on every access to a frame.
  netty='-Dio.netty.buffer.checkAccessible=false -Dio.netty.leakDetection.level=disabled'
  case ${1:-} in
    # Compiling the data path once, and not again inside each caller, halves the time to full speed.
    run | hunt | up | fabric | agent) flags="$flags -XX:InlineSmallCode=700 -XX:+ExitOnOutOfMemoryError $netty" ;;
    flows)
      # Frames wait long in deep queues, and would outlive a small young generation.
      flags="$flags -XX:InlineSmallCode=700 -XX:+ExitOnOutOfMemoryError $netty -Xms256m -XX:MaxRAMPercentage=75"
      # No frame comes from outside, so Netty need not check each access to one.
      flags="$flags -Dio.netty.buffer.checkBounds=false"
      # A short run is mostly compiling, so compile only what is hot.
      flags="$flags -XX:Tier3InvocationThreshold=1000 -XX:Tier3MinInvocationThreshold=500 -XX:Tier3CompileThreshold=5000"
      flags="$flags -XX:Tier4InvocationThreshold=50000 -XX:Tier4MinInvocationThreshold=20000 -XX:Tier4CompileThreshold=100000"
      ;;
    # Clients end before the optimizing compiler would pay, and in perf it would take a core from the servers.
    *) flags="$flags -XX:TieredStopAtLevel=1" ;;
  esac
  if [ "$java_major" -ge 23 ]; then
    flags="$flags --sun-misc-unsafe-memory-access=allow"
  fi

  set -- -jar "$jar" "$@"
  # The JVM passes over an archive that another JDK or jar has made.
  if [ -f "$jar.jsa" ]; then
    set -- -XX:SharedArchiveFile="$jar.jsa" '-Xlog:cds*=off' "$@"
  fi

  set -f
  # shellcheck disable=SC2086 # Both variables are lists of words.
  exec "$java" $flags ${JAVA_OPTS:-} "$@"
}
