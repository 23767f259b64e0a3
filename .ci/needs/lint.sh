# The linters that .ci/lint runs.
GOBIN=$tools/bin go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0
debian shellcheck rubocop php-codesniffer groovy libcodenarc-groovy-java
conda ruff=0.16 ruff
conda 'mypy=1 pytest=9' mypy # it checks our plugin against pytest's types
debian_unless npm npm
mkdir -p "$tools/eslint"
npm install --prefix "$tools/eslint" --no-audit --no-fund --no-package-lock --loglevel=error \
	eslint@9 @eslint/js@9 globals@16
ln -sf "$tools/eslint/node_modules/.bin/eslint" "$tools/bin"
