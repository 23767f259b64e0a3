# What checks the attestations, the playbook, the packages and the recipes.
debian ansible-core openssh-server openssh-client iproute2 lintian rpm
conda cosign cosign
conda actionlint actionlint
GOBIN=$tools/bin go install "$(sed -n 's/^NFPM_MODULE *:= *//p' Makefile)"

# The profile is for AppArmor 4, which Debian 12 lacks. So Debian 13's parser is unpacked, not installed, with
# the C library that it needs.
apparmor_4() {
	local top=$tools/apparmor
	debian_13 "$top" apparmor libc6
	local libraries
	libraries=$(echo "$top"/usr/lib/*-linux-gnu)
	printf '#!/bin/sh\nexec %q --library-path %q %q --config-file=/dev/null --base %q "$@"\n' \
		"$libraries"/ld-linux-*.so.? "$libraries" "$top/usr/sbin/apparmor_parser" "$top/etc/apparmor.d" \
		>"$tools/bin/apparmor_parser-4"
	chmod 755 "$tools/bin/apparmor_parser-4"
}
apparmor_4
