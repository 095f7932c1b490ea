#!/bin/sh
# Makes a random token in DIR for each NAME, or else for each name in web.yml. Only you can read them.
# A token that is there already is kept, since its holders have it.
set -eu
directory=${1:?usage: make-tokens.sh DIR [NAME]...}
shift
[ $# -gt 0 ] || set -- nodes prometheus telegraf people
umask 077
mkdir -p "$directory"
for name; do
    # With no line end, which a Kubernetes Secret would keep as part of the token.
    [ -s "$directory/$name" ] || od -An -v -N32 -tx1 /dev/urandom | tr -d ' \n' >"$directory/$name"
done
