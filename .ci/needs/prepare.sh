# A database for host_ports, and what the presets' prepare steps run.
debian postgresql cmake python3-pip python3-venv python3-setuptools python3-wheel
debian libmaven-dependency-plugin-java
debian_unless curl curl
# The package managers that a checkout could steer. None is on PATH, and they run on conda's Node.
conda 'nodejs>=24.7'
debian_unless npm npm
mkdir -p "$tools/managers"
npm install --prefix "$tools/managers" --no-audit --no-fund --no-package-lock --ignore-scripts --loglevel=error \
	pnpm@11 corepack@0.36
