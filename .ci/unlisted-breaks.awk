# Takes CHANGELOG.md and the findings of `buf breaking`. Prints each finding for which no upgrade step names, in
# backticks, the message, enum or service and its member, and fails if there is one.

FILENAME == ARGV[1] {
  if (/^#/) {
    upgrading = $0 == "### Upgrading"
  } else if (upgrading) {
    steps += /^- /
    parts = split($0, part, "`")
    for (i = 2; i < parts; i += 2) {
      gsub(/[^A-Za-z0-9_]/, " ", part[i])
      named[steps] = named[steps] " " part[i] " "
    }
  }
  next
}

!listed($0) {
  print
  unlisted = 1
}

END {
  if (unlisted) {
    print "compatibility: undo these changes, or give each an upgrade step in CHANGELOG.md."
  }
  exit unlisted
}

function listed(finding, step, rest, name, found, missing) {
  for (step = 1; step <= steps; step++) {
    found = missing = 0
    for (rest = finding; match(rest, /(name|message|enum|service|RPC) "[^"]+"/); rest = substr(rest, RSTART + RLENGTH)) {
      name = substr(rest, RSTART, RLENGTH - 1)
      sub(/.*[".]/, "", name)
      index(named[step], " " name " ") ? found++ : missing++
    }
    if (found && !missing) {
      return 1
    }
  }
  return 0
}
