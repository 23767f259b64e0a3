# A container runtime for Docker's seccomp profile, programs that must survive our filter, and ip for test networks.
debian runc gdb strace iproute2
debian_unless javac default-jdk-headless

# A virtual machine in which the tests can delegate a cgroup. Its kernel is unpacked, not installed.
if [ "$(uname -m)" = x86_64 ]; then
	debian qemu-system-x86 busybox-static cpio
	if [ ! -d "$tools/guest" ]; then
		kernel=$(apt-cache depends linux-image-cloud-amd64 | awk '/Depends: linux-image/ { print $2 }')
		download=$(mktemp -d)
		(cd "$download" && apt-get download -qq "$kernel")
		dpkg-deb -x "$download"/*.deb "$tools/guest"
		rm -r "$download"
	fi
fi
