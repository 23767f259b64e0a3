# Task runners that replay a cached result.
mkdir -p "$tools/tasks"
npm install --prefix "$tools/tasks" --no-audit --no-fund --no-package-lock --loglevel=error turbo@2 wireit@0.14
ln -sf "$tools/tasks/node_modules/.bin/turbo" "$tools/tasks/node_modules/.bin/wireit" "$tools/bin"
