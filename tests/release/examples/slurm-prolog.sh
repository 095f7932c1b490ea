#!/bin/sh
# A Slurm prolog that keeps a job off a node with a hardware fault, or under maintenance.
# Install it on every node, and set in slurm.conf:
#   Prolog=/etc/slurm/federator-prolog.sh
#   SchedulerParameters=nohold_on_prolog_fail
# When a prolog fails, Slurm requeues the job and drains the node. So only a clear "unfit" fails here: if federator
# is down or cannot tell, the job runs.

PATH=/usr/bin:/bin # slurmd gives a prolog no search path
url=${FEDERATOR_URL:-http://federator.example:9470}

reply=$(curl --silent --max-time 5 --get --write-out '%{http_code}' \
    --data-urlencode "host=${SLURMD_NODENAME:-$(uname -n)}" "$url/api/v1/gate")

case $reply in
*" is unfit: "*409)
    printf '%s' "${reply%409}" >&2
    exit 1
    ;;
esac
exit 0
