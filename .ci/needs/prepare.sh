# A database for host_ports, and what the presets' prepare steps run.
debian postgresql cmake python3-pip python3-venv python3-setuptools python3-wheel
debian libmaven-dependency-plugin-java
debian_unless curl curl
