# What checks the attestations, the playbook, the packages and the recipes.
debian ansible-core openssh-server openssh-client iproute2 lintian rpm
conda cosign cosign
conda actionlint actionlint
GOBIN=$tools/bin go install "$(sed -n 's/^NFPM_MODULE *:= *//p' Makefile)"

# The profile is for AppArmor 4, which Debian 12 lacks. So Debian 13's parser is unpacked, not installed, with
# the C library that it needs.
apparmor_4() {
	local top=$tools/apparmor suite=trixie mirror
	# shellcheck disable=SC2016 # apt-get expands it
	mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
	mkdir -p "$top/apt/lists/partial"
	echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $suite main" >"$top/apt/sources"
	local apt=(apt-get -qq -o "Dir::Etc::SourceList=$top/apt/sources" -o Dir::Etc::SourceParts=-
		-o "Dir::State::Lists=$top/apt/lists" -o "Dir::Cache=$top/apt" -o Dir::State::status=/dev/null
		-o "APT::Sandbox::User=$(id -un)")
	"${apt[@]}" update
	(cd "$top/apt" && "${apt[@]}" download apparmor libc6)
	for package in "$top"/apt/*.deb; do
		dpkg-deb --extract "$package" "$top"
	done
	rm -r "$top/apt"
	local libraries
	libraries=$(echo "$top"/usr/lib/*-linux-gnu)
	printf '#!/bin/sh\nexec %q --library-path %q %q --config-file=/dev/null --base %q "$@"\n' \
		"$libraries"/ld-linux-*.so.? "$libraries" "$top/usr/sbin/apparmor_parser" "$top/etc/apparmor.d" \
		>"$tools/bin/apparmor_parser-4"
	chmod 755 "$tools/bin/apparmor_parser-4"
}
apparmor_4
