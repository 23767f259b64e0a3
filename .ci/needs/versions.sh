# Other versions of the runners and package managers, for tests/versions_test.go. Each set is laid out like $tools.
# Each is pinned to its major version. docs/runners.md lists them.

# from_npm PACKAGE...
from_npm() {
	mkdir -p "$tools/node"
	npm install --prefix "$tools/node" --no-audit --no-fund --no-package-lock --ignore-scripts --loglevel=error "$@"
}

# launcher PROGRAM WORD... makes a program that runs the words.
launcher() {
	printf '#!/usr/bin/env bash\nexec %s"$@"\n' "$(printf '%q ' "${@:2}")" >"$tools/bin/$1"
	chmod 755 "$tools/bin/$1"
}

newest_versions() {
	local tools=$tools/newest
	mkdir -p "$tools/bin"
	conda nodejs=26 node
	conda 'pytest=9 pytest-xdist pytest-rerunfailures python=3.14' pytest python3
	conda cmake=4 cmake ctest
	conda bats-core=1 bats

	PATH=$tools/bin:$PATH from_npm jest@30 vitest@5 vite@8 mocha@12 npm@12 pnpm@12
	ln -sf "$tools"/node/node_modules/.bin/{npm,npx} "$tools"/node/node_modules/@pnpm/exe.*/pnpm "$tools/bin"

	debian_13 "$tools/debian" ruby-rspec ruby-rspec-{core,expectations,mocks,support} \
		phpunit phpunit-{cli-parser,code-unit,code-unit-reverse-lookup,comparator,complexity,diff,environment} \
		phpunit-{exporter,global-state,lines-of-code,object-enumerator,object-reflector,recursion-context} \
		phpunit-{type,version} php-{codecoverage,deepcopy,file-iterator,invoker,parser,text-template,timer} \
		php-{phar-io-manifest,phar-io-version,staabm-side-effects-detector,tokenizer}
	local usr=$tools/debian/usr
	find "$usr/share/php" -iname autoload.php -exec sed -i "s|'/usr/share/php/|'$usr/share/php/|" {} +
	launcher rspec env "GEM_PATH=$usr/share/rubygems-integration/all:" ruby "$usr/bin/rspec"
	launcher phpunit php -d "include_path=$usr/share/php" "$usr/bin/phpunit"
}

old_versions() {
	local tools=$tools/old
	mkdir -p "$tools/bin"
	conda uv=0.5 uv
	from_npm jest@29 tape@4 npm@9 mocha@11 # a case of jest's starts mocha
	ln -sf "$tools"/node/node_modules/.bin/{npm,npx} "$tools/bin"
}

newest_versions
old_versions
