# A container runtime for Docker's seccomp profile, programs that must survive our own filter, and ip for test networks.
debian runc gdb strace iproute2 default-jdk-headless
