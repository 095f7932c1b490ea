#!/bin/sh
# A Slurm prolog that keeps a job off a node with a hardware fault, or under maintenance.
# Install it on every node, as docs/guides/slurm.md describes, and set in slurm.conf:
#   Prolog=/etc/slurm/federator-prolog.sh
#   SchedulerParameters=nohold_on_prolog_fail
# When a prolog fails, Slurm requeues the job and drains the node. So only a clear "unfit" fails here. With no clear
# answer the job runs, and slurmd's log gets a line that says why.

url=http://federator.example:9470
cluster=                              # this node's cluster label, if another cluster has a host of the same name
token_file=/etc/slurm/federator-token # has the role gate, and only root may read it
ca_file=/etc/slurm/federator-ca.pem   # for https; without this file, the system's authorities are trusted
seconds=5

export PATH=/usr/bin:/bin # slurmd gives a prolog no search path
export LC_ALL=C
node=${SLURMD_NODENAME:-$(uname -n)}
unset token # if the caller had exported this name, every command below would inherit the secret

# Prints a Slurm config file, and the files that it includes.
slurm_conf() (
    cd "$(dirname "$1")" && sed 's/#.*//' "./${1##*/}" | while read -r word rest; do
        case $word in
        [Ii][Nn][Cc][Ll][Uu][Dd][Ee]) slurm_conf "$rest" ;;
        *) printf ' %s %s\n' "$word" "$rest" ;;
        esac
    done
)

# slurmd drops what a successful prolog prints, unless SlurmdDebug is debug2 or more. So this writes to its log directly.
# It does not ask scontrol for the path, since that is often not on the search path, and can hang.
to_slurmd_log() {
    log=$(slurm_conf "$SLURM_CONF" | sed -n 's/.*[[:space:]]SlurmdLogFile *= *"\{0,1\}\([^"[:space:]]*\).*/\1/Ip' |
        sed -n "s/%n/$node/g; s/%h/$(uname -n | cut -d. -f1)/g; \$p")
    stamped="[$(date +%Y-%m-%dT%H:%M:%S.%3N)] $1"
    # The file is never created here, because slurmd would have made it if it logged there.
    [ -f "$log" ] && printf '%s\n' "$stamped" >>"$log" && return
    logger -t slurmd -p daemon.warning -- "$1"
    printf '%s\n' "$stamped" >>"/proc/$PPID/fd/2" # for a slurmd in the foreground, as in a container
}

# Another server's words may hold line breaks or terminal codes, and may quote the request with its token.
one_line() {
    case $1 in
    *"${token:-no token is set}"*) printf '(text that holds the token)' ;;
    *) printf '%s' "$1" | tr -c ' -~' ' ' | cut -c 1-600 ;;
    esac
}

let_the_job_run() {
    line="federator-prolog: job ${SLURM_JOB_ID:-(none)} runs unchecked on $node: $1"
    printf '%s\n' "$line" >&2
    [ -z "$SLURM_JOB_ID" ] || to_slurmd_log "$line" 2>/dev/null
    exit 0
}

command -v curl >/dev/null || let_the_job_run "curl is not in $PATH; install it"

# A missing token is no error yet, since a federator with no credentials needs none.
token=$(tr -cd '!-~' 2>/dev/null <"$token_file")
set --
[ ! -e "$ca_file" ] || set -- --cacert "$ca_file"
[ -z "$cluster" ] || set -- "$@" --data-urlencode "cluster=$cluster"
# The token goes through a pipe from the shell's own printf, because every user of the node can read a command line.
reply=$({ [ -z "$token" ] || printf 'Authorization: Bearer %s\n' "$token"; } |
    curl --disable --silent --show-error --include --noproxy '*' --max-time "$seconds" --header @- "$@" \
        --get --data-urlencode "host=$node" --url "${url%/}/api/v1/gate" 2>&1 | head -c 16384 | tr -d '\r\000')

status=$(printf '%s\n' "$reply" | sed -n '1s/^HTTP[^ ]* \([0-9]\{3\}\).*/\1/p')
[ -n "$status" ] || let_the_job_run "no answer from $url: $(one_line "$reply")"
# Only the gate sends this header, so a proxy's 200 or 409 decides nothing.
answer=$(printf '%s\n' "$reply" | sed -n '/^$/q; s/^Federator-Gate: *//Ip')
text=$(one_line "$(printf '%s\n' "$reply" | sed '1,/^$/d')")

case $status:$answer in
200:fit) printf '%s\n' "$text" ;;
409:unfit)
    printf '%s\n' "$text" >&2 # slurmd does log what a failed prolog prints
    exit 1
    ;;
503:unknown) let_the_job_run "$text" ;;
401:*)
    [ -n "$token" ] || let_the_job_run "$url wants a token (401), and $token_file is missing, empty or unreadable"
    let_the_job_run "$url refuses the token in $token_file (401); copy the gate token there again"
    ;;
*) let_the_job_run "$url answered $status, which is not the gate's answer: $text" ;;
esac
exit 0
