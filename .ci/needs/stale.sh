# Task runners that replay a cached result.
mkdir -p "$tools/tasks"
npm install --prefix "$tools/tasks" --no-audit --no-fund --no-package-lock --loglevel=error turbo@2 wireit@0.14
