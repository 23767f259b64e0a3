# The test runners, and the wrappers that start them.
debian cmake ruby-rspec ruby-bundler phpunit ruby-rspec-retry bats python3-poetry python3-pytest-xdist
debian junit4 testng libsurefire-java libmaven-compiler-plugin-java libmaven-resources-plugin-java
debian_unless javac default-jdk-headless
debian_unless mvn maven
conda gradle=9 gradle
conda 'nodejs>=24.7' # not on PATH: only the test of --test-rerun-failures uses it
conda uv=0.12 uv
conda tox=4 tox
mkdir -p "$tools/node"
npm install --prefix "$tools/node" --no-audit --no-fund --no-package-lock --loglevel=error \
	jest@30 vitest@3 vite@6 mocha@11 tape@5 ava@6 jasmine@5 uvu@0.5 pnpm@10 yarn@1
ln -sf "$tools/node/node_modules/.bin/pnpm" "$tools/node/node_modules/.bin/yarn" "$tools/bin"
