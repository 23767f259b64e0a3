# Runs the playbook against three hosts: first with all well, then with one failing and one down.
# It is the first process of new user, mount, PID and network namespaces, so that nothing here can be reached
# from outside or outlive it. $TOP holds ssh's keys, the inventory and a directory for each host.
set -eu
[ $$ = 1 ]
cd "$TOP"
PATH=$PATH:/usr/sbin

# account HOME gives our uid a name, a shell and that home, in the present mount namespace.
# shellcheck disable=SC2016 # another shell expands it
account='echo "tester:x:$(id -u):$(id -g)::$1:/bin/sh" > "$1/passwd"; mount --bind "$1/passwd" /etc/passwd'
unprivileged='setpriv --inh-caps=-all --ambient-caps=-all'

ip link set lo up
ip link add name lan type bridge
ip address add 192.0.2.100/24 dev lan
ip link set lan up

# start_host NAME ADDRESS leaves the ID of its sshd in $sshd.
start_host() {
	unshare --net --mount --uts sh -ec "
		$account
		hostname $1
		ip link add name eth0 type veth peer name $1 netns 1
		ip address add $2/24 dev eth0
		ip link set eth0 up
		exec $unprivileged $(command -v sshd) -D -f '$TOP/sshd_config' -o ListenAddress=$2 -E '$TOP/$1/sshd.log'
	" - "$TOP/$1" &
	sshd=$!
	until grep -qs 'Server listening' "$1/sshd.log"; do
		kill -0 $sshd || { cat "$1/sshd.log"; exit 1; }
		sleep 0.1
	done
	ip link set "$1" master lan up
}

# play NAME leaves the playbook's output and exit code in NAME.out and NAME.code.
play() {
	export ANSIBLE_SSH_CONTROL_PATH_DIR="$TOP/$1" # a connection outlasts the sshd that took it
	code=0
	$unprivileged ansible-playbook -i inventory.json -e @vars.json "$PLAYBOOK" >"$1.out" 2>&1 </dev/null || code=$?
	echo $code >"$1.code"
}

start_host web1 192.0.2.1
start_host web2 192.0.2.2
start_host web3 192.0.2.3
sh -ec "$account" - "$HOME"
play well

touch web2/src/broken
kill $sshd
wait $sshd || true
play troubled
